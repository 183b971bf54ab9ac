/** @file
 * The roofline: the time below which no kernel can go.
 */
#ifndef GPUPERF_TIMING_H
#define GPUPERF_TIMING_H

#include <gpuperf/tensor.h>

GPUPERF_BEGIN_DECLS

/** What decides a time. */
typedef int32_t gpuperf_bound;
/** Values of ::gpuperf_bound. */
enum gpuperf_bound_values {
    GPUPERF_BOUND_COMPUTE = 1, /**< The math units. */
    GPUPERF_BOUND_MEMORY = 2,  /**< DRAM. */
    GPUPERF_BOUND_LINK = 3     /**< A link to another GPU or to the host. */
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

/** The roofline time of some work. */
GPUPERF_API gpuperf_status gpuperf_roofline_compute(const gpuperf_device *device, const gpuperf_work *work,
                                                    gpuperf_roofline *roofline, gpuperf_error *error);

GPUPERF_END_DECLS
#endif
