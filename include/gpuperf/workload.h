/** @file
 * The time of a kernel of your own, from its occupancy, its arithmetic and its memory accesses.
 */
#ifndef GPUPERF_WORKLOAD_H
#define GPUPERF_WORKLOAD_H

#include <gpuperf/access.h>
#include <gpuperf/occupancy.h>
#include <gpuperf/timing.h>

GPUPERF_BEGIN_DECLS

/** One access of a kernel. */
typedef struct gpuperf_use {
    uint32_t size;                  /**< sizeof this struct. */
    gpuperf_space space;            /**< A cp.async counts in shared memory, and with sources in global memory too. */
    const gpuperf_pattern *pattern; /**< Of one block. One of fewer threads stands for each of the block's parts. */
    double repeats;                 /**< How often a block runs it, each time on new global bytes; 0 is 1. */
    double reuse;                   /**< How often in all each global byte is touched, by any block; 0 is 1. */
} gpuperf_use;
/** Defaults. */
#define GPUPERF_USE_INIT GPUPERF_INIT(gpuperf_use)

/** What a whole grid does. The counts of memory work are added to those of `uses`, for callers that have them already.
 */
typedef struct gpuperf_workload {
    uint32_t size;                   /**< sizeof this struct. */
    gpuperf_format tensor_format;    /**< Of `tensor_flops`; 0 is BF16. */
    gpuperf_launch_mode launch_mode; /**< How it is started. */
    gpuperf_cache cache;             /**< Whether its operands are in the caches. */
    uint32_t use_count;              /**< Accesses in `uses`. */
    uint32_t use_stride;             /**< Bytes from one to the next. */
    const gpuperf_use *uses;         /**< May be NULL if there are none. */
    double fp32_flops;         /**< A multiply-add is two, and so is a lone add or multiply, which takes as long. */
    double fp64_flops;         /**< Likewise. */
    double fp16_flops;         /**< Likewise, on the vector units. */
    double tensor_flops;       /**< By warp-wide instructions. */
    double integer_ops;        /**< Of all threads. */
    double special_ops;        /**< Exponentials, sines, reciprocals. */
    double other_instructions; /**< Of whole warps: any that the other fields do not count. */
    double global_loads;       /**< Requests that warps wait for. */
    double wavefronts;         /**< Through shared memory and L1. */
    double l2_bytes;           /**< Between L2 and the SMs. */
    double dram_bytes;         /**< From cold caches. */
    double dram_rows;          /**< Opened. */
    double loads_in_flight;    /**< Global loads that a thread issues before it needs the first; 0 is 1. */
    double independent_ops;    /**< Instructions of a thread that need not wait for each other; 0 is 2. */
    double spill_rounds;       /**< How often a thread runs the code that spills; 0 is 1. */
} gpuperf_workload;
/** Defaults. */
#define GPUPERF_WORKLOAD_INIT GPUPERF_INIT(gpuperf_workload)

/** The time of a launch, which needs its grid. One that cannot work is ::GPUPERF_ERROR_UNSUPPORTED, with the cause. */
GPUPERF_API gpuperf_status gpuperf_kernel_estimate(const gpuperf_device *device, const gpuperf_kernel *kernel,
                                                   const gpuperf_launch *launch, const gpuperf_workload *workload,
                                                   gpuperf_estimate *estimate, gpuperf_error *error);

GPUPERF_END_DECLS
#endif
