/* The shapes of matrix instructions, which device files write as 16x8x16, or as 64x8-256x16 where N is any multiple of
 * its first value up to its second. */
#ifndef GPUPERF_LIB_SHAPES_H
#define GPUPERF_LIB_SHAPES_H

#include "device/schema.h"

#include <gpuperf/device.h>

struct shape {
    gpuperf_family family; /* 0 if there is none */
    uint32_t m, n, most_n, k;
};

/* For each format, the smallest extents of its instructions. */
struct shapes {
    struct shape by_warp[RATE_CLASS_COUNT];
    struct shape by_block[RATE_CLASS_COUNT]; /* wgmma or tcgen05 */
};

/* The lists of a device file, in the order of their keys. */
enum { SHAPE_LISTS = (FACT_MMA_AMD_WMMA_LAST + 1 - FACT_MMA_WMMA) / RATE_CLASS_COUNT };

static inline fact_id shape_list(size_t list, enum rate_class rate)
{
    return (fact_id)(FACT_MMA_WMMA + list * RATE_CLASS_COUNT + rate);
}

/* Item `index` of such a list. Its family is 0 if the text is no shape. */
struct shape gpuperf_priv_shape_of(const gpuperf_device *device, size_t list, enum rate_class rate, size_t index);
gpuperf_status gpuperf_priv_shapes_prepare(const gpuperf_device *device, struct shapes *shapes, gpuperf_error *error);

#endif
