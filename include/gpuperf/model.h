/** @file
 * Language models: the shapes of their layers, from a Hugging Face `config.json` or from plain numbers.
 */
#ifndef GPUPERF_MODEL_H
#define GPUPERF_MODEL_H

#include <gpuperf/format.h>

GPUPERF_BEGIN_DECLS

/** A decoder's shapes. Immutable. */
typedef struct gpuperf_model gpuperf_model;

/** How a layer mixes tokens. */
typedef int32_t gpuperf_mixer;
/** Values of ::gpuperf_mixer. */
enum gpuperf_mixer_values {
    GPUPERF_MIXER_ATTENTION = 0, /**< Multi-head, grouped or multi-query. */
    GPUPERF_MIXER_LATENT = 1,    /**< Attention that caches one vector for all heads (MLA). */
    GPUPERF_MIXER_RECURRENT = 2, /**< A state of fixed size: Mamba, linear attention, a short convolution. */
    GPUPERF_MIXER_NONE = 3       /**< The layer is an MLP alone. */
};

/** Bits of gpuperf_layer::flags. */
enum gpuperf_layer_flag_bits {
    GPUPERF_LAYER_PLAIN_MLP = 1,   /**< Its MLP and experts have two matrices. The default, a gated one, has three. */
    GPUPERF_LAYER_OUTPUT_GATE = 2, /**< A further projection gates the attention's output. */
    GPUPERF_LAYER_SHARED_KV = 4,   /**< It reads an earlier layer's cache, and has none of its own. */
    GPUPERF_LAYER_NO_VALUES = 8    /**< Values come from the keys' projection. Both are still cached. */
};

/** A run of equal layers. Fields that the mixer does not use are 0. Heads and their sizes are at most 65,536, widths at
 * most 2^22. */
typedef struct gpuperf_layer {
    uint32_t size;         /**< sizeof this struct. */
    uint32_t count;        /**< Layers in the run; 0 is 1. */
    gpuperf_mixer mixer;   /**< Its kind. */
    uint32_t flags;        /**< ::gpuperf_layer_flag_bits. */
    uint32_t q_heads;      /**< A multiple of `kv_heads`. */
    uint32_t kv_heads;     /**< 0 is `q_heads`. */
    uint32_t head_dim;     /**< Of queries and keys; 0 is the hidden size over the heads. */
    uint32_t value_dim;    /**< 0 is `head_dim`. */
    uint32_t window;       /**< A token sees only this many of the latest; 0 is all. */
    uint32_t chunk;        /**< A token sees only its own chunk of this many; 0 is all. */
    uint32_t latent_dim;   /**< Latent: values of the cached vector, without `rope_dim`. */
    uint32_t rope_dim;     /**< Latent: the part of `head_dim` that is rotated, and cached beside that vector. */
    uint32_t query_rank;   /**< Latent: of the queries' low-rank projection; 0 is a full one. */
    uint32_t top_k;        /**< A token sees only this many keys, which an indexer picks; 0 is all. */
    uint32_t index_heads;  /**< Of that indexer. */
    uint32_t index_dim;    /**< Of its heads, and of the one key that it caches. */
    uint32_t input_width;  /**< Recurrent: columns of its projections from the hidden size. */
    uint32_t output_width; /**< Recurrent: rows of its projection back. */
    uint32_t state_bytes;  /**< Recurrent: of one sequence. */
    uint32_t mlp_width;    /**< Of the MLP that every token takes, which beside experts is the shared one; 0 is none. */
    uint32_t experts;      /**< Routed ones; 0 is none. */
    uint32_t active_experts; /**< That a token takes. */
    uint32_t expert_width;   /**< Of each. */
    uint32_t expert_dim;     /**< If the experts work in a narrower space than the hidden size, its size. */
} gpuperf_layer;
/** Defaults. */
#define GPUPERF_LAYER_INIT GPUPERF_INIT(gpuperf_layer)

/** Bits of gpuperf_model_config::flags. */
enum gpuperf_model_flag_bits {
    GPUPERF_MODEL_TIED = 1,        /**< The output layer is the embedding. */
    GPUPERF_MODEL_WEIGHT_ONLY = 2, /**< Arithmetic stays in `format`, however the weights are stored. */
    GPUPERF_MODEL_WIDE_MIXERS = 4, /**< The mixers' weights are not quantised. Embeddings and routers never are. */
    GPUPERF_MODEL_WIDE_MLPS = 8    /**< Nor are the MLPs', but for routed experts. */
};

/** A model as plain numbers: up to 4,096 layers, with 16 shapes of mixer and 64 of MLP among them. */
typedef struct gpuperf_model_config {
    uint32_t size;                /**< sizeof this struct. */
    uint32_t flags;               /**< ::gpuperf_model_flag_bits. */
    uint32_t hidden;              /**< The hidden size. */
    uint32_t vocabulary;          /**< Tokens. */
    uint32_t max_context;         /**< Up to 2^30; 0 if it is not stated. */
    gpuperf_format format;        /**< Of activations, and of weights that are not quantised; 0 is BF16. */
    gpuperf_format weight_format; /**< Of quantised weights; 0 is none. */
    gpuperf_format kv_format;     /**< That the checkpoint asks for; 0 is `format`. */
    uint32_t weight_group;        /**< Integer weights that share a 16-bit scale; 0 is 128 below 8 bits, else a row. */
    uint32_t reserved;            /**< 0. */
    uint32_t layer_count;         /**< Of `layers`. */
    uint32_t layer_stride;        /**< Of `layers`. */
    const gpuperf_layer *layers;  /**< In order. */
    uint64_t encoder_parameters;  /**< Of towers for images or sound. They take memory, and no time in a step. */
    uint64_t other_parameters;    /**< Such as learned positions. Likewise. */
    uint64_t rotary_values;       /**< Of the tables of sines and cosines that every GPU keeps. */
} gpuperf_model_config;
/** Defaults. */
#define GPUPERF_MODEL_CONFIG_INIT GPUPERF_INIT(gpuperf_model_config)

/** What follows from a model's shapes. Parameters leave out biases. */
typedef struct gpuperf_model_totals {
    uint32_t size;              /**< sizeof this struct. */
    uint32_t layers;            /**< In all. */
    uint32_t full_layers;       /**< That attend to all tokens, or pick among all. */
    uint32_t window_layers;     /**< With a window. */
    uint32_t chunked_layers;    /**< With chunks. */
    uint32_t recurrent_layers;  /**< With a state. */
    uint64_t parameters;        /**< In all. */
    uint64_t active_parameters; /**< Without the encoders, and the experts that a token does not take. */
    uint64_t state_bytes;       /**< Of one sequence, over all recurrent layers. */
} gpuperf_model_totals;
/** Defaults. */
#define GPUPERF_MODEL_TOTALS_INIT GPUPERF_INIT(gpuperf_model_totals)

/** Makes a model from plain numbers. */
GPUPERF_API gpuperf_status gpuperf_model_create(const gpuperf_model_config *config, gpuperf_model **model,
                                                gpuperf_error *error);

/**
 * Reads a `config.json`, or the one in a folder. If that does not state a quantisation, the file beside it does:
 * `hf_quant_config.json` or `quantize_config.json`, or `NAME.hf_quant_config.json` beside `NAME.json`.
 */
GPUPERF_API gpuperf_status gpuperf_model_load(const char *path, gpuperf_model **model, gpuperf_error *error);

/** As gpuperf_model_load(), from memory. `source` names the input in messages, and `quantization` is the text of the
 * file beside it. Either may be NULL. */
GPUPERF_API gpuperf_status gpuperf_model_parse(const void *data, size_t bytes, const char *source,
                                               const void *quantization, size_t quantization_bytes,
                                               gpuperf_model **model, gpuperf_error *error);

/** Frees a model. */
GPUPERF_API void gpuperf_model_free(gpuperf_model *model);

/** The model's numbers, with defaults filled in. Its `layers` live as long as the model. */
GPUPERF_API gpuperf_status gpuperf_model_describe(const gpuperf_model *model, gpuperf_model_config *config,
                                                  gpuperf_error *error);

/** Counts parameters and layers. */
GPUPERF_API gpuperf_status gpuperf_model_count(const gpuperf_model *model, gpuperf_model_totals *totals,
                                               gpuperf_error *error);

/** Bytes that a token takes over all layers, before any window fills and without padding. Format 0 is the model's. */
GPUPERF_API gpuperf_status gpuperf_model_kv_bytes(const gpuperf_model *model, gpuperf_format format, uint64_t *bytes,
                                                  gpuperf_error *error);

/** The most bytes that a sequence needs on its way to `tokens`: windows and chunks stop growing, and recurrent states
 * count. Blocks are not rounded up. */
GPUPERF_API gpuperf_status gpuperf_model_sequence_bytes(const gpuperf_model *model, uint32_t tokens,
                                                        gpuperf_format format, uint64_t *bytes, gpuperf_error *error);

/** What the reader had to assume, a line for each `index`; NULL past the last. */
GPUPERF_API const char *gpuperf_model_assumption(const gpuperf_model *model, size_t index);

GPUPERF_END_DECLS
#endif
