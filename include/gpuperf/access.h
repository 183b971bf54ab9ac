/** @file
 * Memory access: the sectors and lines that a warp touches in global memory, and the wavefronts that it takes in shared
 * memory. One instruction of one warp is a *request*. On AMD a wavefront is an LDS cycle.
 */
#ifndef GPUPERF_ACCESS_H
#define GPUPERF_ACCESS_H

#include <gpuperf/advice.h>
#include <gpuperf/device.h>

GPUPERF_BEGIN_DECLS

/** The address of a lane that takes no part. */
#define GPUPERF_INACTIVE UINT64_MAX

/** One instruction's addresses, over the threads of a block and the iterations of its loops. Immutable. */
typedef struct gpuperf_pattern gpuperf_pattern;

/** A memory instruction. */
typedef int32_t gpuperf_op;
/** Values of ::gpuperf_op. They run from 0 without gaps, so gpuperf_op_name() can list them. */
enum gpuperf_op_values {
    GPUPERF_OP_LOAD = 0,        /**< 1, 2, 4, 8, 12 (AMD), 16 or 32 (global) bytes. */
    GPUPERF_OP_STORE = 1,       /**< Likewise. */
    GPUPERF_OP_ATOMIC = 2,      /**< 2, 4, 8 or 16 bytes. */
    GPUPERF_OP_LDMATRIX_X1 = 3, /**< Lanes 0 to 7 give rows of 16 bytes; the others are ignored. */
    GPUPERF_OP_LDMATRIX_X2 = 4, /**< Lanes 0 to 15. */
    GPUPERF_OP_LDMATRIX_X4 = 5, /**< All lanes. */
    GPUPERF_OP_STMATRIX_X1 = 6, /**< As ldmatrix. */
    GPUPERF_OP_STMATRIX_X2 = 7, /**< As ldmatrix. */
    GPUPERF_OP_STMATRIX_X4 = 8, /**< As ldmatrix. */
    GPUPERF_OP_CP_ASYNC_CA = 9, /**< 4, 8 or 16 bytes from a global source to a shared address. */
    GPUPERF_OP_CP_ASYNC_CG = 10 /**< 16 bytes, past L1. */
};

/** Addresses of one instruction. The threads of each iteration fill warps in order. */
typedef struct gpuperf_lanes {
    uint32_t size;                    /**< sizeof this struct. */
    gpuperf_op op;                    /**< The instruction. */
    uint32_t width_bytes;             /**< Per lane; 0 is 4, or the only width that the op has. */
    uint32_t warp_size;               /**< 0 is the device's; RDNA also runs waves of 64. */
    uint64_t threads;                 /**< Addresses in each iteration. */
    uint64_t iterations;              /**< 0 is 1. */
    const uint64_t *addresses;        /**< Byte addresses, aligned to the width (12 to 16), or ::GPUPERF_INACTIVE. */
    const uint64_t *source_addresses; /**< The global side of a cp.async; may be NULL. */
} gpuperf_lanes;
/** Defaults. */
#define GPUPERF_LANES_INIT GPUPERF_INIT(gpuperf_lanes)

/** The cost in shared memory, summed over all requests. */
typedef struct gpuperf_banks {
    uint32_t size;                   /**< sizeof this struct. */
    gpuperf_caveats caveats;         /**< Whether the instruction's rule is assumed. */
    uint64_t requests;               /**< Warp instructions with an active lane. */
    uint64_t wavefronts;             /**< Passes through the banks. */
    uint64_t ideal_wavefronts;       /**< Passes if no two lanes of a phase collided. */
    uint64_t conflicts;              /**< The difference. */
    uint64_t worst_request;          /**< The first with the most conflicts: iteration x warps + warp. */
    uint32_t worst_wavefronts;       /**< Of that request. */
    uint32_t worst_ideal_wavefronts; /**< Of that request. */
    uint32_t worst_ways;             /**< The most passes that one of its phases takes: the N of an N-way conflict. */
    uint32_t banks;                  /**< Banks of 4 bytes that this instruction sees. */
} gpuperf_banks;
/** Defaults. */
#define GPUPERF_BANKS_INIT GPUPERF_INIT(gpuperf_banks)

/** The cost in global memory, summed over all requests. */
typedef struct gpuperf_sectors {
    uint32_t size;                /**< sizeof this struct. */
    gpuperf_caveats caveats;      /**< What the answer rests on. */
    uint64_t requests;            /**< Warp instructions with an active lane. */
    uint64_t sectors;             /**< Distinct sectors of each request. */
    uint64_t lines;               /**< Distinct cache lines of each request. */
    uint64_t bytes_used;          /**< Distinct bytes of each request. */
    uint64_t bytes_moved;         /**< Bytes of the sectors. */
    uint64_t ideal_sectors;       /**< Sectors if each request's bytes were adjacent and aligned. */
    uint64_t worst_request;       /**< The first with the most sectors over its ideal: iteration x warps + warp. */
    uint32_t worst_sectors;       /**< Of that request. */
    uint32_t worst_ideal_sectors; /**< Of that request. */
} gpuperf_sectors;
/** Defaults. */
#define GPUPERF_SECTORS_INIT GPUPERF_INIT(gpuperf_sectors)

/** What reaches DRAM if the caches start empty and keep whatever the pattern touches twice. */
typedef struct gpuperf_footprint {
    uint32_t size;           /**< sizeof this struct. */
    gpuperf_caveats caveats; /**< Whether the fetch size is verified. */
    uint64_t distinct_bytes; /**< Bytes that the whole pattern touches. */
    uint64_t dram_bytes;     /**< Those, rounded out to the device's fetch size. */
    uint64_t dram_rows;      /**< A heuristic for the rows opened; 0 if the device does not state its row size. */
} gpuperf_footprint;
/** Defaults. */
#define GPUPERF_FOOTPRINT_INIT GPUPERF_INIT(gpuperf_footprint)

/** Where an access goes. */
typedef int32_t gpuperf_space;
/** Values of ::gpuperf_space. */
enum gpuperf_space_values {
    GPUPERF_SPACE_SHARED = 0, /**< Shared memory, or LDS. */
    GPUPERF_SPACE_GLOBAL = 1  /**< Global memory; of a cp.async, its source. */
};

/** One active lane of a request. Lanes of one phase and bank, in different wavefronts, collide. */
typedef struct gpuperf_lane {
    uint32_t size;      /**< sizeof this struct. */
    uint32_t lane;      /**< Its number in the warp. */
    uint64_t address;   /**< In bytes. */
    uint32_t phase;     /**< Shared: the group of lanes that it is served with. */
    uint32_t bank;      /**< Shared: the first bank that it touches. */
    uint32_t wavefront; /**< Shared: which of its phase's wavefronts serves it. */
    uint32_t sector;    /**< Global: the rank of its sector among those of the request. */
} gpuperf_lane;
/** Defaults. */
#define GPUPERF_LANE_INIT GPUPERF_INIT(gpuperf_lane)

/** Finds an op by its name: `load`, `ldmatrix.x4`, `cp.async.cg`. */
GPUPERF_API gpuperf_status gpuperf_op_parse(const char *name, gpuperf_op *op, gpuperf_error *error);

/** The name of an op, or NULL if it is none. */
GPUPERF_API const char *gpuperf_op_name(gpuperf_op op);

/** Makes a pattern from a copy of these addresses: at most 4,194,304 of them. */
GPUPERF_API gpuperf_status gpuperf_pattern_create(const gpuperf_lanes *lanes, gpuperf_pattern **pattern,
                                                  gpuperf_error *error);

/** Makes a pattern in which thread t touches `base_bytes + t * stride_bytes`. 0 threads is one warp of any device. */
GPUPERF_API gpuperf_status gpuperf_pattern_create_strided(gpuperf_op op, uint32_t width_bytes, uint64_t base_bytes,
                                                          int64_t stride_bytes, uint32_t threads,
                                                          gpuperf_pattern **pattern, gpuperf_error *error);

/** Frees a pattern. */
GPUPERF_API void gpuperf_pattern_free(gpuperf_pattern *pattern);

/** A pattern's addresses, which live as long as it does. A pattern of one warp of any device has 64 threads. */
GPUPERF_API gpuperf_status gpuperf_pattern_describe(const gpuperf_pattern *pattern, gpuperf_lanes *lanes,
                                                    gpuperf_error *error);

/** The cost of a pattern in shared memory. Its addresses must be below 16 MiB. */
GPUPERF_API gpuperf_status gpuperf_pattern_banks(const gpuperf_device *device, const gpuperf_pattern *pattern,
                                                 gpuperf_banks *banks, gpuperf_error *error);

/** The cost of a pattern in global memory. */
GPUPERF_API gpuperf_status gpuperf_pattern_sectors(const gpuperf_device *device, const gpuperf_pattern *pattern,
                                                   gpuperf_sectors *sectors, gpuperf_error *error);

/** What a pattern in global memory asks of DRAM. */
GPUPERF_API gpuperf_status gpuperf_pattern_footprint(const gpuperf_device *device, const gpuperf_pattern *pattern,
                                                     gpuperf_footprint *footprint, gpuperf_error *error);

/** Lists the active lanes of one request, numbered as `worst_request` is. There are at most 64. */
GPUPERF_API gpuperf_status gpuperf_pattern_request(const gpuperf_device *device, const gpuperf_pattern *pattern,
                                                   gpuperf_space space, uint64_t request, gpuperf_lane *lanes,
                                                   size_t stride, size_t capacity, size_t *needed,
                                                   gpuperf_error *error);

/** As gpuperf_pattern_banks(), without a handle. `per_request` may be NULL, or gets the wavefronts of each. */
GPUPERF_API gpuperf_status gpuperf_lanes_banks(const gpuperf_device *device, const gpuperf_lanes *lanes,
                                               gpuperf_banks *banks, uint32_t *per_request, gpuperf_error *error);

/** As gpuperf_pattern_sectors(), without a handle. `per_request` may be NULL, or gets the sectors of each. */
GPUPERF_API gpuperf_status gpuperf_lanes_sectors(const gpuperf_device *device, const gpuperf_lanes *lanes,
                                                 gpuperf_sectors *sectors, uint32_t *per_request, gpuperf_error *error);

GPUPERF_END_DECLS
#endif
