/** @file
 * Peak arithmetic rates, by format, unit, accumulator and sparsity, and the shapes of matrix instructions.
 */
#ifndef GPUPERF_TENSOR_H
#define GPUPERF_TENSOR_H

#include <gpuperf/device.h>
#include <gpuperf/format.h>

GPUPERF_BEGIN_DECLS

/** Which units do the arithmetic. */
typedef int32_t gpuperf_unit;
/** Values of ::gpuperf_unit. */
enum gpuperf_unit_values {
    GPUPERF_UNIT_FASTEST = 0, /**< Whichever is faster. */
    GPUPERF_UNIT_VECTOR = 1,  /**< The ordinary lanes. */
    GPUPERF_UNIT_TENSOR = 2   /**< Tensor cores, or AMD's matrix cores. */
};

/** A kind of arithmetic. */
typedef struct gpuperf_math {
    uint32_t size;              /**< sizeof this struct. */
    gpuperf_format format;      /**< Of the operands. */
    gpuperf_format accumulator; /**< 0 is the usual one (FP32, INT32, FP64), which on GeForce is the slower one. */
    gpuperf_unit unit;          /**< The unit. */
    uint32_t sparse;            /**< 1 if one operand has structured (2:4) sparsity. */
} gpuperf_math;
/** Defaults. */
#define GPUPERF_MATH_INIT GPUPERF_INIT(gpuperf_math)

/** A peak rate, and the arithmetic that reaches it. */
typedef struct gpuperf_peak {
    uint32_t size;              /**< sizeof this struct. */
    gpuperf_format format;      /**< Of the operands. */
    gpuperf_format accumulator; /**< Never 0. */
    gpuperf_unit unit;          /**< Never ::GPUPERF_UNIT_FASTEST. */
    uint32_t sparse;            /**< 0 or 1. */
    gpuperf_caveats caveats;    /**< What the figure rests on. */
    double flops_per_second;    /**< A multiply-add is two; the zeros of a sparse operand count. */
} gpuperf_peak;
/** Defaults. */
#define GPUPERF_PEAK_INIT GPUPERF_INIT(gpuperf_peak)

/** The shapes of one matrix instruction. */
typedef struct gpuperf_mma {
    uint32_t size;           /**< sizeof this struct. */
    gpuperf_family family;   /**< Its family. */
    gpuperf_format format;   /**< Of the operands. */
    uint32_t sparse;         /**< 1 for the sparse form, whose `k` counts the zeros. */
    uint32_t m;              /**< Rows. */
    uint32_t n;              /**< The fewest columns. */
    uint32_t most_n;         /**< Every multiple of `n` up to this is a shape too. */
    uint32_t k;              /**< Depth. */
    gpuperf_caveats caveats; /**< Whether it is verified. */
} gpuperf_mma;
/** Defaults. */
#define GPUPERF_MMA_INIT GPUPERF_INIT(gpuperf_mma)

/** Lists a device's matrix instructions for a format, or with 0 for all. */
GPUPERF_API gpuperf_status gpuperf_mma_list(const gpuperf_device *device, gpuperf_format format, gpuperf_mma *shapes,
                                            size_t stride, size_t capacity, size_t *needed, gpuperf_error *error);

/** The peak of one kind of arithmetic. One that the device lacks is an error that lists what it has. */
GPUPERF_API gpuperf_status gpuperf_peak_compute(const gpuperf_device *device, const gpuperf_math *math,
                                                gpuperf_peak *peak, gpuperf_error *error);

/** Lists every peak of a device, from the widest format to the narrowest. */
GPUPERF_API gpuperf_status gpuperf_peak_list(const gpuperf_device *device, gpuperf_peak *peaks, size_t stride,
                                             size_t capacity, size_t *needed, gpuperf_error *error);

GPUPERF_END_DECLS
#endif
