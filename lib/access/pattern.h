/* The pattern handle. */
#ifndef GPUPERF_LIB_PATTERN_H
#define GPUPERF_LIB_PATTERN_H

#include "access/lanes.h"

struct gpuperf_pattern {
    gpuperf_lanes lanes; /* checked; its addresses lie in `storage` */
    bool is_one_warp;    /* only the first warp of its 64 threads counts */
    /* The distinct addresses of its global side in order, made beforehand since a query may not allocate. */
    const uint64_t *sorted;
    size_t sorted_count;
    uint64_t storage[];
};

/* A pattern of that shape, whose addresses and then sources the caller writes to `storage`. */
gpuperf_status gpuperf_priv_pattern_start(const gpuperf_lanes *shape, bool has_sources, gpuperf_pattern **pattern,
                                          gpuperf_error *error);

/* Checks and indexes the addresses, and hands the pattern over. If `status` is a failure, or this fails, frees it. */
gpuperf_status gpuperf_priv_pattern_finish(gpuperf_status status, gpuperf_pattern *made, gpuperf_pattern **pattern,
                                           gpuperf_error *error);

/* The lanes that count on a device with warps of that size. */
static inline gpuperf_lanes lanes_on(const gpuperf_pattern *pattern, uint32_t warp_size)
{
    gpuperf_lanes lanes = pattern->lanes;
    lanes.threads = pattern->is_one_warp ? warp_size : lanes.threads;
    return lanes;
}

#endif
