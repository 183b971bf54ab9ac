#include "kv/blocks.h"

#include "base/arithmetic.h"

#include <stdlib.h>

bool gpuperf_priv_blocks_create(struct blocks *blocks, uint32_t count, bool has_cache)
{
    *blocks = (struct blocks){.count = count, .untouched = 1, .free = count - 1, .bucket_shift = 63 - log2_ceil(count)};
    blocks->all = calloc(count, sizeof *blocks->all);
    if (has_cache) {
        blocks->entries = calloc(count, sizeof *blocks->entries);
        blocks->buckets = calloc((size_t)1 << (64 - blocks->bucket_shift), sizeof *blocks->buckets);
    }
    return blocks->all && (!has_cache || (blocks->entries && blocks->buckets));
}

void gpuperf_priv_blocks_free(struct blocks *blocks)
{
    free(blocks->all);
    free(blocks->entries);
    free(blocks->buckets);
}

/* The link that leads to the oldest block with that key, or else the empty one that ends its bucket's chain. */
static uint32_t *link_to(const struct blocks *blocks, struct block_key key, uint32_t group)
{
    uint32_t *link = &blocks->buckets[scrambled(scrambled(key.low + group) + key.high) >> blocks->bucket_shift];
    while (*link) {
        struct cache_entry *entry = &blocks->entries[*link];
        if (entry->key.low == key.low && entry->key.high == key.high && entry->group == group)
            break;
        link = &entry->next_in_bucket;
    }
    return link;
}

uint32_t gpuperf_priv_block_find(const struct blocks *blocks, struct block_key key, uint32_t group)
{
    return *link_to(blocks, key, group);
}

void gpuperf_priv_block_publish(struct blocks *blocks, uint32_t block, struct block_key key, uint32_t group)
{
    if (blocks->all[block].is_cached)
        return;
    struct cache_entry *entries = blocks->entries;
    uint32_t *link = link_to(blocks, key, group), oldest = *link ? *link : block;
    uint32_t newest = *link ? entries[oldest].older : block;
    entries[block] = (struct cache_entry){key, group, 0, newest, oldest};
    entries[newest].newer = entries[oldest].older = block;
    *link = oldest;
    blocks->all[block].is_cached = true;
}

static void evict(struct blocks *blocks, uint32_t block)
{
    struct cache_entry *entries = blocks->entries, *entry = &entries[block];
    uint32_t *link = link_to(blocks, entry->key, entry->group);
    if (*link == block) {
        entries[entry->newer].next_in_bucket = entry->next_in_bucket;
        *link = entry->newer == block ? entry->next_in_bucket : entry->newer;
    }
    entries[entry->older].newer = entry->newer;
    entries[entry->newer].older = entry->older;
    blocks->all[block].is_cached = false;
    blocks->evicted++;
}

void gpuperf_priv_block_hold(struct blocks *blocks, uint32_t block)
{
    struct block *held = &blocks->all[block];
    blocks->shared += held->holders == 1;
    if (held->holders++)
        return;
    blocks->all[held->before].after = held->after;
    blocks->all[held->after].before = held->before;
    blocks->free--;
    blocks->cached -= held->is_cached;
}

uint32_t gpuperf_priv_block_take(struct blocks *blocks)
{
    if (blocks->untouched < blocks->count) {
        blocks->all[blocks->untouched].holders = 1;
        blocks->free--;
        return blocks->untouched++;
    }
    uint32_t block = blocks->all[0].after;
    gpuperf_priv_block_hold(blocks, block);
    if (blocks->all[block].is_cached)
        evict(blocks, block);
    return block;
}

void gpuperf_priv_block_drop(struct blocks *blocks, uint32_t block)
{
    struct block *dropped = &blocks->all[block], *queue = &blocks->all[0];
    blocks->shared -= dropped->holders == 2;
    if (--dropped->holders)
        return;
    dropped->before = queue->before;
    dropped->after = 0;
    blocks->all[queue->before].after = block;
    queue->before = block;
    blocks->free++;
    blocks->cached += dropped->is_cached;
}
