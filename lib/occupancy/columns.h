/* The vector form of the model, for columns of candidates. */
#ifndef GPUPERF_LIB_OCCUPANCY_COLUMNS_H
#define GPUPERF_LIB_OCCUPANCY_COLUMNS_H

#include "occupancy/model.h"

/* Each does whole vectors from row 0 and returns how many rows that was, or 0 if one of them is invalid. Rows without a
 * column take `demand`'s value, except that `static_bytes` and `dynamic_bytes` stand for its shared memory. */
size_t gpuperf_priv_columns_avx2(const struct sm *sm, const struct demand *demand, int32_t static_bytes,
                                 int32_t dynamic_bytes, const gpuperf_candidates *columns);
size_t gpuperf_priv_columns_avx512(const struct sm *sm, const struct demand *demand, int32_t static_bytes,
                                   int32_t dynamic_bytes, const gpuperf_candidates *columns);

/* The best block size up to `demand->threads`, where each thread adds `bytes_per_thread` to its shared memory. */
uint32_t gpuperf_priv_block_size_avx2(const struct sm *sm, const struct demand *demand, uint32_t bytes_per_thread);
uint32_t gpuperf_priv_block_size_avx512(const struct sm *sm, const struct demand *demand, uint32_t bytes_per_thread);

static inline bool suits_vectors(const struct sm *sm, const struct demand *demand)
{
    return !demand->has_carveout && !demand->refused && demand->block_multiple == 1 &&
           demand->warp_shift == sm->warp_shift && sm->shared_units && sm->subcore_register_units;
}

#endif
