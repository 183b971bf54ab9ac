/* The blocks themselves: who holds them, the queue of free ones, and the index of cached ones. */
#ifndef GPUPERF_LIB_KV_BLOCKS_H
#define GPUPERF_LIB_KV_BLOCKS_H

#include "kv/keys.h"

/* Block 0 is in no list, so 0 also means "none". It is the head of the free queue's ring. */
struct block {
    uint32_t holders;
    uint32_t is_cached;
    uint32_t before, after; /* in the free queue */
};

/* Blocks with equal keys form a ring, oldest first. Only the oldest has a bucket. */
struct cache_entry {
    struct block_key key;
    uint32_t group, tag;
    uint32_t older, newer;
};

/* Open addressing, at most half full. The tag, a hash of the key, spares a look at the entries of other keys. */
struct bucket {
    uint32_t tag, block;
};

struct blocks {
    struct block *all;
    struct cache_entry *entries; /* NULL without a prefix cache */
    struct bucket *buckets;
    uint32_t bucket_mask;
    uint32_t count;
    uint32_t untouched; /* blocks from this one on were never used; they come before the queue */
    uint32_t free, shared, cached;
    uint64_t evicted;
};

/* False when out of memory; gpuperf_priv_blocks_free() is due either way. */
bool gpuperf_priv_blocks_create(struct blocks *blocks, uint32_t count, bool has_cache);
void gpuperf_priv_blocks_free(struct blocks *blocks);

/* The free block that has waited longest. There must be one. */
uint32_t gpuperf_priv_block_take(struct blocks *blocks);
/* One more holder of a block that is in use or cached. */
void gpuperf_priv_block_hold(struct blocks *blocks, uint32_t block);
void gpuperf_priv_block_drop(struct blocks *blocks, uint32_t block);

static inline uint32_t tag_of(struct block_key key, uint32_t group)
{
    return (uint32_t)(scrambled(scrambled(key.low + group) + key.high) >> 32);
}

/* The buckets of a large pool are not in the processor's cache. */
static ALWAYS_INLINE void expect_key(const struct blocks *blocks, struct block_key key, uint32_t group)
{
    __builtin_prefetch(&blocks->buckets[tag_of(key, group) & blocks->bucket_mask]);
}

void gpuperf_priv_block_publish(struct blocks *blocks, uint32_t block, struct block_key key, uint32_t group);
/* The oldest block with that key, or 0. */
uint32_t gpuperf_priv_block_find(const struct blocks *blocks, struct block_key key, uint32_t group);

#endif
