/** @file
 * KV-cache accounting: the slots that a batch of sequences takes, dense and paged.
 */
#ifndef GPUPERF_KV_H
#define GPUPERF_KV_H

#include <gpuperf/base.h>

GPUPERF_BEGIN_DECLS

/** The slots of one step. A slot holds one token. */
typedef struct gpuperf_kv_slots {
    uint32_t size;            /**< sizeof this struct. */
    uint32_t block_size;      /**< Slots in a block. */
    uint64_t tokens;          /**< The sum of the lengths. */
    uint64_t blocks;          /**< Blocks in use, which is also the entries of all block tables. */
    uint64_t slots;           /**< Slots of those blocks. */
    uint64_t dense_slots;     /**< Sequences times the longest length. */
    double utilization;       /**< Tokens over slots; 1 if there are none. */
    double dense_utilization; /**< Tokens over dense slots; 1 if there are none. */
} gpuperf_kv_slots;
/** Defaults. */
#define GPUPERF_KV_SLOTS_INIT GPUPERF_INIT(gpuperf_kv_slots)

/** Counts the slots of `count` sequences of these lengths. */
GPUPERF_API gpuperf_status gpuperf_kv_slots_count(const uint64_t *lengths, size_t count, uint32_t block_size,
                                                  gpuperf_kv_slots *slots, gpuperf_error *error);

/** As gpuperf_kv_slots_count(), with one answer for each of `size_count` block sizes. */
GPUPERF_API gpuperf_status gpuperf_kv_slots_sweep(const uint64_t *lengths, size_t count, const uint32_t *block_sizes,
                                                  size_t size_count, gpuperf_kv_slots *slots, size_t stride,
                                                  gpuperf_error *error);

GPUPERF_END_DECLS
#endif
