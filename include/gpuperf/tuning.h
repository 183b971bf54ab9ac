/** @file
 * For autotuners: whether a tile is legal, what it needs and wastes, and which tiles are the fastest. Nothing here
 * allocates.
 */
#ifndef GPUPERF_TUNING_H
#define GPUPERF_TUNING_H

#include <gpuperf/advice.h>
#include <gpuperf/timing.h>

GPUPERF_BEGIN_DECLS

/** Bits of gpuperf_tile::flags. */
enum gpuperf_tile_flag_bits {
    GPUPERF_TILE_A_UNSTAGED = 1, /**< A is read through L1, and not staged in shared memory. */
    GPUPERF_TILE_B_UNSTAGED = 2, /**< Likewise B. */
    GPUPERF_TILE_TRITON = 4, /**< `stages` is Triton's num_stages, and shared memory is what Triton usually takes. */
    /** Likewise, but the least that Triton takes for a loop that it pipelines, and only what is then certain is a
     * refusal. This is for dropping tiles, not for ranking them. */
    GPUPERF_TILE_TRITON_LEAST = 8
};

/** One block's share of a GEMM or an attention. Each number is at most 65,536. */
typedef struct gpuperf_tile {
    uint32_t size;           /**< sizeof this struct. */
    uint32_t flags;          /**< ::gpuperf_tile_flag_bits. */
    uint32_t m;              /**< Rows, or queries. */
    uint32_t n;              /**< Columns, or keys in a step. */
    uint32_t k;              /**< Depth of a step; not read for attention. */
    uint32_t warps;          /**< 0 is 4. */
    uint32_t stages;         /**< Steps that shared memory holds at once; 0 is 1. */
    uint32_t splits;         /**< Blocks that share one tile's reduction; 0 is 1. */
    uint32_t cluster_blocks; /**< Blocks that share the loads of one operand; 0 is 1. */
    uint32_t group_rows;     /**< Rows of tiles that blocks go down before they move right; 0 is 1. */
    uint32_t a_load_bytes;   /**< That a lane loads of A at once; 0, or more, is 16. */
    uint32_t b_load_bytes;   /**< Likewise of B. */
    uint32_t registers;      /**< Per thread, if a compiler has said; 0 to estimate. */
    uint32_t shared_bytes;   /**< Likewise, per block; up to 2^22. */
} gpuperf_tile;
/** Defaults. */
#define GPUPERF_TILE_INIT GPUPERF_INIT(gpuperf_tile)

/** What a tile needs, and how long the problem takes with it. */
typedef struct gpuperf_tile_cost {
    uint32_t size;                  /**< sizeof this struct. */
    gpuperf_advice_code refusal;    /**< Why it cannot launch, or 0 if it can. */
    gpuperf_family family;          /**< The instructions that its shape and warps allow. */
    uint32_t blocks_per_sm;         /**< 0 if it cannot launch. */
    uint32_t shared_bytes;          /**< Per block. */
    uint32_t accumulator_registers; /**< Per thread; 0 where they lie in tensor memory. */
    uint32_t tensor_memory_columns; /**< Per block. */
    uint32_t spilled_registers;     /**< An estimate of those per thread that do not fit. That is slow, not illegal. */
    double seconds;                 /**< In a replayed graph; infinite if it cannot launch. */
} gpuperf_tile_cost;
/** Defaults. */
#define GPUPERF_TILE_COST_INIT GPUPERF_INIT(gpuperf_tile_cost)

/** The caller's candidates, and where the answers go. */
typedef struct gpuperf_ranking {
    uint32_t size;             /**< sizeof this struct. */
    uint32_t count;            /**< Tiles. */
    uint32_t tile_stride;      /**< Bytes from one to the next. */
    uint32_t cost_stride;      /**< Likewise. */
    uint32_t best_capacity;    /**< Places in `best`. The time grows with it, so ask for no more than is needed. */
    uint32_t reserved;         /**< 0. */
    const gpuperf_tile *tiles; /**< In. */
    gpuperf_tile_cost *costs;  /**< Out: one for each tile. */
    /** Out: the numbers of the fastest that can launch, in order; of equals, only the first. May be NULL. */
    uint32_t *best;
} gpuperf_ranking;
/** Defaults. */
#define GPUPERF_RANKING_INIT GPUPERF_INIT(gpuperf_ranking)

/** What padding and whole waves waste, and the sizes nearby that waste nothing. Shares are of the work that is done. */
typedef struct gpuperf_waste {
    uint32_t size;             /**< sizeof this struct. */
    uint32_t tile_m;           /**< The tile that this is for. */
    uint32_t tile_n;           /**< Likewise. */
    uint32_t tile_k;           /**< Likewise. */
    uint64_t blocks;           /**< In the grid. */
    uint64_t blocks_per_wave;  /**< Resident on the whole device. */
    double instruction_share;  /**< Padding to whole instructions of the fastest family, as if there were no tiles. */
    double tile_share;         /**< Padding to whole tiles. */
    double wave_share;         /**< Places in the waves that no block fills. */
    uint64_t smaller[3];       /**< The nearest m, n and k at or below that fill their tiles; 0 if there is none. */
    uint64_t larger[3];        /**< Those at or above. */
    uint64_t m_one_wave_fewer; /**< The largest m that takes a wave less; 0 if there is none. */
    uint64_t m_same_waves;     /**< The largest m that takes no more waves. */
} gpuperf_waste;
/** Defaults. */
#define GPUPERF_WASTE_INIT GPUPERF_INIT(gpuperf_waste)

/** Costs and ranks tiles for a GEMM. `best_count` may be NULL, or gets the places of `best` that were filled. */
GPUPERF_API gpuperf_status gpuperf_gemm_rank(const gpuperf_device *device, const gpuperf_gemm *gemm,
                                             const gpuperf_ranking *ranking, uint32_t *best_count,
                                             gpuperf_error *error);

/** The same for the queries and keys of an attention that is not ragged. */
GPUPERF_API gpuperf_status gpuperf_attention_rank(const gpuperf_device *device, const gpuperf_attention *attention,
                                                  const gpuperf_ranking *ranking, uint32_t *best_count,
                                                  gpuperf_error *error);

/** Writes the best `capacity` (at most 64) of the usual tiles, in order, and says how many there are. */
GPUPERF_API gpuperf_status gpuperf_gemm_propose(const gpuperf_device *device, const gpuperf_gemm *gemm,
                                                gpuperf_tile *tiles, size_t stride, size_t capacity, size_t *count,
                                                gpuperf_error *error);

/** The same for an attention. */
GPUPERF_API gpuperf_status gpuperf_attention_propose(const gpuperf_device *device, const gpuperf_attention *attention,
                                                     gpuperf_tile *tiles, size_t stride, size_t capacity, size_t *count,
                                                     gpuperf_error *error);

/** The whole estimate of a GEMM with one tile. One that cannot launch is ::GPUPERF_ERROR_UNSUPPORTED, with the cause.
 */
GPUPERF_API gpuperf_status gpuperf_gemm_estimate_tile(const gpuperf_device *device, const gpuperf_gemm *gemm,
                                                      const gpuperf_tile *tile, gpuperf_estimate *estimate,
                                                      gpuperf_error *error);

/** The same for an attention. */
GPUPERF_API gpuperf_status gpuperf_attention_estimate_tile(const gpuperf_device *device,
                                                           const gpuperf_attention *attention, const gpuperf_tile *tile,
                                                           gpuperf_estimate *estimate, gpuperf_error *error);

/** The waste of a GEMM without groups. A NULL tile is the one that a library is expected to pick, one to an SM. */
GPUPERF_API gpuperf_status gpuperf_gemm_waste(const gpuperf_device *device, const gpuperf_gemm *gemm,
                                              const gpuperf_tile *tile, gpuperf_waste *waste, gpuperf_error *error);

GPUPERF_END_DECLS
#endif
