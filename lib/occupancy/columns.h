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

#endif
