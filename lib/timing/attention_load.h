/* What a batch asks of the two attention kernels, summed sequence by sequence. */
#ifndef GPUPERF_LIB_ATTENTION_LOAD_H
#define GPUPERF_LIB_ATTENTION_LOAD_H

#include "timing/attention.h"

enum { KEY_GRANULE = 32, MOST_DECODE_QUERIES = 16, FILL_KEYS = 1024 };

static ALWAYS_INLINE uint32_t bare_case(const struct heads *heads)
{
    return heads->in.flags & GPUPERF_ATTENTION_APPEND_KV ? 0 : BARE;
}

/* Which set of constants a kernel takes. */
static ALWAYS_INLINE uint32_t prefill_cases(const struct heads *heads)
{
    return bare_case(heads) | (heads->q_size < 2);
}

static ALWAYS_INLINE uint32_t decode_cases(const struct heads *heads)
{
    return bare_case(heads) | (format_of(heads->in.kv_format)->storage_bits < 16);
}

static ALWAYS_INLINE bool is_decode(const struct heads *heads, uint32_t q_len, uint32_t kv_len)
{
    return q_len == 1 || (q_len <= MOST_DECODE_QUERIES && q_len < kv_len) ||
           (heads->in.top_k && heads->in.top_k < kv_len);
}

/* Sums over the sequences that go to one kernel, for one head. */
struct load {
    double sequences, queries;
    double scores;    /* pairs of a query and a key that it sees */
    double read_keys; /* that come from memory */
    double blocks;    /* prefill: tiles of queries; decode: tiles of MMA_ROWS rows, each times its keys */
    double keys;      /* that all blocks walk over */
    double longest;   /* keys of the block that has most */
    double most_rows; /* decode: of the sequence that has most */
};

static ALWAYS_INLINE void add_prefill(const struct heads *heads, double tile_rows, double count, double q, double kv,
                                      struct load *load)
{
    double tiles = ceil(q / tile_rows), reach = heads->most_keys + tile_rows - 1;
    double last = ceil(min_real(kv, reach) / KEY_GRANULE) * KEY_GRANULE;
    double earlier = heads->is_causal ? keys_seen(tiles - 1, kv - q + tile_rows, tile_rows, reach) : (tiles - 1) * last;
    load->sequences += count;
    load->queries += count * q;
    load->scores += count * scores_of(heads, q, kv);
    load->read_keys += count * min_real(kv, heads->most_keys + q - 1);
    load->blocks += count * tiles;
    load->keys += count * (earlier + last);
    load->longest = max_real(load->longest, last);
}

/* Queries that each choose their own keys share no tile, so each runs as a sequence of its own. */
static ALWAYS_INLINE void add_decode(const struct heads *heads, double least_keys, double count, double q, double kv,
                                     struct load *load)
{
    double scores = scores_of(heads, q, kv), keys = min_real(kv, heads->most_keys + q - 1), rows = q * heads->group;
    load->queries += count * q;
    load->scores += count * scores;
    if (UNLIKELY(heads->in.top_k && heads->in.top_k < kv)) {
        load->read_keys += count * min_real(kv, scores);
        count *= q, keys = scores / q, rows = heads->group;
    } else {
        load->read_keys += count * keys;
    }
    load->sequences += count;
    load->blocks += count * ceil(rows / MMA_ROWS) * max_real(keys, least_keys);
    load->keys += count * min_real(max_real(keys, least_keys), FILL_KEYS);
    load->longest = max_real(load->longest, keys);
    load->most_rows = max_real(load->most_rows, rows);
}

/* As add_decode(), for sequences that each have one new token after `past`. Whole numbers let the loop run in vectors.
 */
static inline void add_single_decodes(const struct heads *heads, double least_keys, const uint32_t *past, size_t count,
                                      struct load *load)
{
    const int32_t most = (int32_t)min_real(heads->most_keys, INT32_MAX), least = (int32_t)least_keys;
    uint64_t keys_sum = 0;
    uint32_t short_sum = 0, fill_sum = 0, shorts = 0;
    int32_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t keys = (int32_t)past[i] < most ? (int32_t)past[i] + 1 : most;
        keys_sum += (uint32_t)keys;
        shorts += keys <= least;
        short_sum += keys <= least ? (uint32_t)keys : 0;
        fill_sum += (uint32_t)(keys < FILL_KEYS ? keys : FILL_KEYS);
        longest = keys > longest ? keys : longest;
    }
    double keys = (double)(int64_t)keys_sum, padding = shorts * least_keys - short_sum;
    load->queries += (double)count, load->sequences += (double)count;
    load->scores += keys, load->read_keys += keys;
    load->blocks += ceil(heads->group / MMA_ROWS) * (keys + padding);
    load->keys += fill_sum + padding;
    load->longest = max_real(load->longest, longest);
    load->most_rows = max_real(load->most_rows, count ? heads->group : 0);
}

/* The time of a batch in a replayed graph, without its interval. The two kernels may see the heads in different forms.
 */
void gpuperf_priv_attention_time(const gpuperf_device *device, const struct heads *tiled, const struct load *prefill,
                                 const struct heads *split, const struct load *decode, gpuperf_estimate *out);

#endif
