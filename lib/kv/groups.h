/* Which blocks of a sequence a group of layers needs. */
#ifndef GPUPERF_LIB_KV_GROUPS_H
#define GPUPERF_LIB_KV_GROUPS_H

#include "base/arithmetic.h"

#include <gpuperf/kv_pool.h>

enum {
    MOST_GROUPS = 64,
    MOST_CONTEXT = 1 << 30,
    MOST_BLOCKS = 1 << 28,
    MOST_BLOCK_SIZE = 1 << 24,
    MOST_SEQUENCES = 1 << 20
};

/* The first entry of its table that the token at `position` reads. */
static inline uint32_t first_entry(const gpuperf_kv_group *group, uint32_t position)
{
    if (group->kind == GPUPERF_KV_KIND_WINDOW && position >= group->span)
        return (position - group->span + 1) / group->block_size;
    if (group->kind == GPUPERF_KV_KIND_CHUNKED)
        return position / group->span * group->span / group->block_size;
    return 0;
}

/* The first position that no longer reads an entry. */
static inline uint64_t position_past(const gpuperf_kv_group *group, uint32_t entry)
{
    uint64_t end = (entry + UINT64_C(1)) * group->block_size;
    return group->kind == GPUPERF_KV_KIND_WINDOW    ? end + group->span - 1
           : group->kind == GPUPERF_KV_KIND_CHUNKED ? round_up(end, group->span)
                                                    : UINT64_MAX;
}

/* The length of the table of a sequence of that many tokens, which are at most MOST_CONTEXT. */
static inline uint32_t entries_for(const gpuperf_kv_group *group, uint32_t tokens)
{
    return group->kind == GPUPERF_KV_KIND_RECURRENT ? tokens > 0 : (tokens + group->block_size - 1) / group->block_size;
}

/* The most blocks that a sequence holds on its way to `tokens`, taking `chunk` a step. As vLLM bounds it, a window has
 * one more for starting inside a block, even where it spans the whole sequence. */
static inline uint32_t most_entries(const gpuperf_kv_group *group, uint32_t tokens, uint32_t chunk)
{
    uint64_t reach = (uint64_t)group->span + chunk;
    if (group->kind == GPUPERF_KV_KIND_WINDOW)
        return entries_for(group, (uint32_t)min_u64(reach - 1, tokens)) + 1;
    if (group->kind == GPUPERF_KV_KIND_CHUNKED)
        return entries_for(group, (uint32_t)min_u64(reach, tokens)) + (group->span % group->block_size != 0);
    return entries_for(group, tokens);
}

static inline uint64_t most_blocks(const gpuperf_kv_group *groups, uint32_t count, uint32_t tokens, uint32_t chunk)
{
    uint64_t blocks = 0;
    for (uint32_t i = 0; i < count; i++)
        blocks += min_u32(most_entries(&groups[i], tokens, chunk), entries_for(&groups[i], tokens));
    return blocks;
}

/* The longest sequence, up to `most_tokens`, that gets by on that many blocks. */
static inline uint32_t longest_sequence(const gpuperf_kv_group *groups, uint32_t count, uint64_t blocks, uint32_t chunk,
                                        uint32_t most_tokens)
{
    uint32_t fits = 0;
    for (uint32_t step = MOST_CONTEXT; step; step /= 2) {
        if (fits + step <= most_tokens && most_blocks(groups, count, fits + step, chunk) <= blocks)
            fits += step;
    }
    return fits;
}

#endif
