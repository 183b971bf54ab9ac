/** @file
 * Time: the roofline, below which no kernel can go, and estimates for GEMM, attention, elementwise kernels, collectives
 * and transfers as good libraries run them. None of these calls allocates.
 */
#ifndef GPUPERF_TIMING_H
#define GPUPERF_TIMING_H

#include <gpuperf/tensor.h>

GPUPERF_BEGIN_DECLS

/** What decides a time. */
typedef int32_t gpuperf_bound;
/** Values of ::gpuperf_bound. */
enum gpuperf_bound_values {
    GPUPERF_BOUND_COMPUTE = 1,     /**< The math units. */
    GPUPERF_BOUND_MEMORY = 2,      /**< DRAM. */
    GPUPERF_BOUND_LINK = 3,        /**< A link to another GPU or to the host. */
    GPUPERF_BOUND_LAUNCH = 4,      /**< The fixed cost of starting and ending. */
    GPUPERF_BOUND_POWER = 5,       /**< The math units, at the clock that the board's power sustains. */
    GPUPERF_BOUND_EXPONENTIAL = 6, /**< The special-function unit. */
    GPUPERF_BOUND_SHARED = 7,      /**< Shared memory and L1. */
    GPUPERF_BOUND_L2 = 8,          /**< Moving data between L2 and the SMs. */
    GPUPERF_BOUND_LATENCY = 9,     /**< Steps that wait for each other, with too little else to do meanwhile. */
    GPUPERF_BOUND_TAIL = 10,       /**< SMs that have no block, or a padded one. */
    GPUPERF_BOUND_EXTRA_PASS = 11  /**< Quantising the input, the rotary and KV-write pass, or merging splits. */
};

/** Work for the roofline. Bytes are those transferred, not those used, and writes count. */
typedef struct gpuperf_work {
    uint32_t size;              /**< sizeof this struct. */
    gpuperf_format format;      /**< Of the arithmetic; 0 is FP32. */
    gpuperf_format accumulator; /**< As in ::gpuperf_math. */
    gpuperf_unit unit;          /**< As in ::gpuperf_math. */
    uint32_t sparse;            /**< As in ::gpuperf_math. */
    uint32_t reserved;          /**< 0. */
    double flops;               /**< A multiply-add is two. */
    double memory_bytes;        /**< To and from DRAM. */
    double link_bytes;          /**< One way to other GPUs: over NVLink or Infinity Fabric, or else PCIe. */
    double host_bytes;          /**< One way to or from the host, over PCIe. */
    double resident_bytes;      /**< What must be in memory at once, or 0 not to ask. */
} gpuperf_work;
/** Defaults. */
#define GPUPERF_WORK_INIT GPUPERF_INIT(gpuperf_work)

/** The time of some work with perfect overlap. */
typedef struct gpuperf_roofline {
    uint32_t size;                  /**< sizeof this struct. */
    gpuperf_bound bound;            /**< Which of the three times is the longest. */
    gpuperf_caveats caveats;        /**< What the answer rests on. */
    uint32_t fits;                  /**< 0 if the resident bytes exceed the capacity. That never changes the time. */
    double seconds;                 /**< The longest of the three. */
    double math_seconds;            /**< FLOPs over the peak. */
    double memory_seconds;          /**< Bytes over the bandwidth. */
    double link_seconds;            /**< Of the busiest link. */
    double intensity;               /**< FLOPs per byte of memory; infinite if there are FLOPs and no bytes. */
    double ridge;                   /**< The intensity at which math and memory take the same time. */
    double math_utilization;        /**< The share of the time that the math units are busy. */
    double peak_flops_per_second;   /**< The peak that was used. */
    double memory_bytes_per_second; /**< The bandwidth that was used. */
    double excess_bytes;            /**< By how much the resident bytes exceed the capacity, or 0. */
} gpuperf_roofline;
/** Defaults. */
#define GPUPERF_ROOFLINE_INIT GPUPERF_INIT(gpuperf_roofline)

/** How kernels are started. */
typedef int32_t gpuperf_launch_mode;
/** Values of ::gpuperf_launch_mode. */
enum gpuperf_launch_mode_values {
    GPUPERF_LAUNCH_MODE_STREAM = 0, /**< Back to back from the host, whose own pace sets a least time. */
    GPUPERF_LAUNCH_MODE_GRAPH = 1,  /**< In a replayed graph. */
    GPUPERF_LAUNCH_MODE_NONE = 2    /**< The kernel's own time, as a profiler gives it. */
};

/** What the caches hold at the start. */
typedef int32_t gpuperf_cache;
/** Values of ::gpuperf_cache. */
enum gpuperf_cache_values {
    GPUPERF_CACHE_COLD = 0, /**< Nothing; but a GEMM's A and C stay in L2 where they fit, as activations do. */
    GPUPERF_CACHE_WARM = 1  /**< The same operands were just used, so what fits is still there. */
};

/** An estimate. Each part is the time that one resource would take alone; they overlap, and so do not add up. */
typedef struct gpuperf_estimate {
    uint32_t size;              /**< sizeof this struct. */
    gpuperf_bound bound;        /**< The part that decides. */
    gpuperf_caveats caveats;    /**< What the answer rests on. Those that lack measurements widen the interval. */
    uint32_t splits;            /**< Parts that the reduction is cut into, or 0 where that does not apply. */
    uint32_t tile_m;            /**< The tile that a library is expected to pick, or 0. */
    uint32_t tile_n;            /**< Likewise. */
    double seconds;             /**< The expected time. */
    double low_seconds;         /**< Nine of ten measurements lie from here... */
    double high_seconds;        /**< ...to here. */
    double floor_seconds;       /**< The roofline of the work that cannot be avoided. */
    double launch_seconds;      /**< See ::GPUPERF_BOUND_LAUNCH. */
    double math_seconds;        /**< At the sustained clock, without padding. */
    double exponential_seconds; /**< See ::GPUPERF_BOUND_EXPONENTIAL. */
    double shared_seconds;      /**< See ::GPUPERF_BOUND_SHARED. */
    double l2_seconds;          /**< See ::GPUPERF_BOUND_L2. */
    double dram_seconds;        /**< See ::GPUPERF_BOUND_MEMORY. */
    double link_seconds;        /**< See ::GPUPERF_BOUND_LINK. */
    double latency_seconds;     /**< See ::GPUPERF_BOUND_LATENCY. */
    double tail_seconds;        /**< See ::GPUPERF_BOUND_TAIL. */
    double extra_pass_seconds;  /**< See ::GPUPERF_BOUND_EXTRA_PASS. */
    double flops;               /**< The useful work; a multiply-add is two. */
    double bytes;               /**< Of the operands and results, each once, with their scales. */
} gpuperf_estimate;
/** Defaults. */
#define GPUPERF_ESTIMATE_INIT GPUPERF_INIT(gpuperf_estimate)

/** Bits of gpuperf_gemm::flags. */
enum gpuperf_gemm_flag_bits {
    GPUPERF_GEMM_SPARSE = 1,        /**< B has structured (2:4) sparsity. */
    GPUPERF_GEMM_QUANTIZE_INPUT = 2 /**< A whole linear layer: A comes in 16 bits and is quantised first. */
};

/** C[m,n] = A[m,k] B[k,n], with k contiguous in A and B. Each size is from 1 to 2^40, and the FLOPs at most 1e30. */
typedef struct gpuperf_gemm {
    uint32_t size;                   /**< sizeof this struct. */
    uint32_t flags;                  /**< ::gpuperf_gemm_flag_bits. */
    uint64_t m;                      /**< Rows; with groups, of all together. 0 is the sum of `group_rows`. */
    uint64_t n;                      /**< Columns. */
    uint64_t k;                      /**< The length of the reduction. */
    uint64_t batch;                  /**< Products of this size; 0 is 1. */
    gpuperf_format format;           /**< Of the arithmetic; 0 is BF16. */
    gpuperf_format weight_format;    /**< If B is stored narrower, and widened in the kernel. */
    gpuperf_format output_format;    /**< 0 is `format`, or 16 bits if that is narrower. */
    gpuperf_format accumulator;      /**< 0 is the usual one. */
    gpuperf_launch_mode launch_mode; /**< How it is started. */
    gpuperf_cache cache;             /**< Whether B is in the caches. */
    uint64_t groups;                 /**< Experts, each with its own B and some of the rows; 0 is none. */
    const uint64_t *group_rows;      /**< The rows of each; NULL spreads them at random. */
} gpuperf_gemm;
/** Defaults. */
#define GPUPERF_GEMM_INIT GPUPERF_INIT(gpuperf_gemm)

/** A forward convolution with channels last. Sizes are from 1 to 2^20; those of the filter and strides default to 1. */
typedef struct gpuperf_convolution {
    uint32_t size;                   /**< sizeof this struct. */
    gpuperf_format format;           /**< 0 is BF16. */
    gpuperf_launch_mode launch_mode; /**< How it is started. */
    gpuperf_cache cache;             /**< Whether the filters are in the caches. */
    uint32_t batch;                  /**< Images; 0 is 1. */
    uint32_t channels;               /**< Of the input. */
    uint32_t filters;                /**< Channels of the output. */
    uint32_t groups;                 /**< That both are divided into; 0 is 1. */
    uint32_t image[3];               /**< Its extents; 0 is 1. */
    uint32_t window[3];              /**< A filter's. */
    uint32_t stride[3];              /**< Between outputs. */
    uint32_t dilation[3];            /**< Between a filter's taps. */
    uint32_t padding[3];             /**< On each side. */
    uint32_t reserved;               /**< 0. */
} gpuperf_convolution;
/** Defaults. */
#define GPUPERF_CONVOLUTION_INIT GPUPERF_INIT(gpuperf_convolution)

/** Bits of gpuperf_attention::flags. */
enum gpuperf_attention_flag_bits {
    GPUPERF_ATTENTION_UNMASKED = 1,  /**< Every query sees every key. The default is causal. */
    GPUPERF_ATTENTION_APPEND_KV = 2, /**< With the pass that rotates the new tokens and writes them to the cache. */
    GPUPERF_ATTENTION_LATENT = 4     /**< Keys and values are one vector of `head_dim`, of which values use a part. */
};

/** Attention over a batch. Heads and their sizes are at most 65,536, and lengths below 2^32. */
typedef struct gpuperf_attention {
    uint32_t size;                   /**< sizeof this struct. */
    uint32_t flags;                  /**< ::gpuperf_attention_flag_bits. */
    uint32_t batch;                  /**< Sequences; 0 is 1. */
    uint32_t q_heads;                /**< A multiple of `kv_heads`. */
    uint32_t kv_heads;               /**< 0 is `q_heads`. */
    uint32_t head_dim;               /**< Of queries and keys. */
    uint32_t value_dim;              /**< 0 is `head_dim`. */
    uint32_t q_len;                  /**< New tokens of each sequence: 1 to decode. */
    uint32_t kv_len;                 /**< Its tokens, the new ones included. */
    uint32_t window;                 /**< A query sees only this many of the latest keys; 0 is all. */
    uint32_t top_k;                  /**< A query sees only this many keys of its own choice; 0 is all. */
    gpuperf_format format;           /**< Of the arithmetic; 0 is BF16. */
    gpuperf_format kv_format;        /**< Of the cache; 0 is `format`. */
    gpuperf_launch_mode launch_mode; /**< How it is started. */
    gpuperf_cache cache;             /**< Whether its operands are in the caches. */
    uint32_t reserved;               /**< 0. */
    const uint32_t *q_lens;          /**< For a ragged batch, that of each sequence; may be NULL. */
    const uint32_t *kv_lens;         /**< Likewise. */
} gpuperf_attention;
/** Defaults. */
#define GPUPERF_ATTENTION_INIT GPUPERF_INIT(gpuperf_attention)

/** A kernel that streams through memory. */
typedef struct gpuperf_elementwise {
    uint32_t size;                   /**< sizeof this struct. */
    gpuperf_launch_mode launch_mode; /**< How it is started. */
    gpuperf_cache cache;             /**< Whether its operands are in the caches. */
    uint32_t reserved;               /**< 0. */
    double bytes_read;               /**< From 0 to 1e30. */
    double bytes_written;            /**< Likewise. */
} gpuperf_elementwise;
/** Defaults. */
#define GPUPERF_ELEMENTWISE_INIT GPUPERF_INIT(gpuperf_elementwise)

/** An exchange among GPUs. */
typedef int32_t gpuperf_exchange;
/** Values of ::gpuperf_exchange. */
enum gpuperf_exchange_values {
    GPUPERF_EXCHANGE_ALL_REDUCE = 0,     /**< `bytes` is each rank's buffer. */
    GPUPERF_EXCHANGE_ALL_GATHER = 1,     /**< `bytes` is what each rank ends with. */
    GPUPERF_EXCHANGE_REDUCE_SCATTER = 2, /**< `bytes` is what each rank starts with. */
    GPUPERF_EXCHANGE_ALL_TO_ALL = 3      /**< `bytes` is what each rank spreads over all. */
};

/** A collective. Inside a node it takes the device's link where that joins enough ranks, and else PCIe. */
typedef struct gpuperf_collective {
    uint32_t size;                   /**< sizeof this struct. */
    gpuperf_exchange exchange;       /**< Which one. */
    uint32_t ranks;                  /**< In all. */
    uint32_t ranks_per_node;         /**< Must divide `ranks`; 0 is one node. */
    double bytes;                    /**< As the exchange says. */
    double network_bytes_per_second; /**< Between nodes, one way, for each rank. */
    double network_latency_seconds;  /**< Of one step between nodes. */
} gpuperf_collective;
/** Defaults. */
#define GPUPERF_COLLECTIVE_INIT GPUPERF_INIT(gpuperf_collective)

/** A copy between the host and the device, either way. */
typedef struct gpuperf_transfer {
    uint32_t size;     /**< sizeof this struct. */
    uint32_t pageable; /**< 1 if the host's memory is not pinned, so that the driver stages it. */
    double bytes;      /**< From 0 to 1e30. */
} gpuperf_transfer;
/** Defaults. */
#define GPUPERF_TRANSFER_INIT GPUPERF_INIT(gpuperf_transfer)

/** The name of a bound in lower case, such as `memory`; NULL if it is none. */
GPUPERF_API const char *gpuperf_bound_name(gpuperf_bound bound);

/** The time of a matrix product. */
GPUPERF_API gpuperf_status gpuperf_gemm_estimate(const gpuperf_device *device, const gpuperf_gemm *gemm,
                                                 gpuperf_estimate *estimate, gpuperf_error *error);

/** The time of a convolution, as its implicit GEMM. */
GPUPERF_API gpuperf_status gpuperf_convolution_estimate(const gpuperf_device *device,
                                                        const gpuperf_convolution *convolution,
                                                        gpuperf_estimate *estimate, gpuperf_error *error);

/** The time of attention: prefill, chunks and decode, or any mix of them. */
GPUPERF_API gpuperf_status gpuperf_attention_estimate(const gpuperf_device *device, const gpuperf_attention *attention,
                                                      gpuperf_estimate *estimate, gpuperf_error *error);

/** The time of a streaming kernel. */
GPUPERF_API gpuperf_status gpuperf_elementwise_estimate(const gpuperf_device *device,
                                                        const gpuperf_elementwise *elementwise,
                                                        gpuperf_estimate *estimate, gpuperf_error *error);

/** The time of a collective. */
GPUPERF_API gpuperf_status gpuperf_collective_estimate(const gpuperf_device *device,
                                                       const gpuperf_collective *collective, gpuperf_estimate *estimate,
                                                       gpuperf_error *error);

/** The time of a copy over PCIe. */
GPUPERF_API gpuperf_status gpuperf_transfer_estimate(const gpuperf_device *device, const gpuperf_transfer *transfer,
                                                     gpuperf_estimate *estimate, gpuperf_error *error);

/** What a struct in a list of problems is. */
typedef int32_t gpuperf_problem;
/** Values of ::gpuperf_problem. */
enum gpuperf_problem_values {
    GPUPERF_PROBLEM_GEMM = 0,        /**< A ::gpuperf_gemm. */
    GPUPERF_PROBLEM_CONVOLUTION = 1, /**< A ::gpuperf_convolution. */
    GPUPERF_PROBLEM_ATTENTION = 2,   /**< A ::gpuperf_attention. */
    GPUPERF_PROBLEM_ELEMENTWISE = 3, /**< A ::gpuperf_elementwise. */
    GPUPERF_PROBLEM_COLLECTIVE = 4,  /**< A ::gpuperf_collective. */
    GPUPERF_PROBLEM_TRANSFER = 5     /**< A ::gpuperf_transfer. */
};

/**
 * The expected times of `count` problems of one kind, `stride` bytes apart and each with its `size`, for callers whose
 * foreign calls are costly. After a failure, `error->line` is the problem's number from 1.
 */
GPUPERF_API gpuperf_status gpuperf_estimate_many(const gpuperf_device *device, gpuperf_problem kind,
                                                 const void *problems, size_t stride, size_t count, double *seconds,
                                                 gpuperf_error *error);

/** The roofline time of some work. */
GPUPERF_API gpuperf_status gpuperf_roofline_compute(const gpuperf_device *device, const gpuperf_work *work,
                                                    gpuperf_roofline *roofline, gpuperf_error *error);

GPUPERF_END_DECLS
#endif
