/* Summing a step's sequences into what its kernels depend on. */
#include "serving/step.h"

static void add_to_kernel(const gpuperf_device *device, const struct attender *attender, double count, uint32_t q_len,
                          uint32_t kv_len, struct load *prefill, struct load *decode)
{
    const struct constants *constants = &device->constants;
    if (!q_len || count == 0)
        return;
    if (is_decode(&attender->split, q_len, kv_len))
        add_decode(&attender->split, constants->decode[decode_cases(&attender->split)].least_keys, count, q_len, kv_len,
                   decode);
    else
        add_prefill(&attender->tiled, constants->prefill[prefill_cases(&attender->tiled)].tile_rows, count, q_len,
                    kv_len, prefill);
}

/* Each chunk is a sequence of its own: the rest of the present one, whole ones, and the start of the last. */
static void add_to_attender(const gpuperf_device *device, const struct attender *attender, double count,
                            uint32_t new_tokens, uint32_t past_tokens, struct load *prefill, struct load *decode)
{
    uint32_t chunk = attender->chunk, past = chunk ? past_tokens % chunk : past_tokens;
    uint32_t first = chunk ? min_u32(new_tokens, chunk - past) : new_tokens, rest = new_tokens - first;
    add_to_kernel(device, attender, count, first, past + first, prefill, decode);
    if (chunk && rest) {
        uint32_t whole_chunks = rest / chunk;
        add_to_kernel(device, attender, count * whole_chunks, chunk, chunk, prefill, decode);
        add_to_kernel(device, attender, count, rest % chunk, rest % chunk, prefill, decode);
    }
}

void gpuperf_priv_batch_add(const gpuperf_deployment *deployment, double count, uint32_t new_tokens,
                            uint32_t past_tokens, struct batch *batch)
{
    if (!new_tokens)
        return;
    bool is_decoding = new_tokens == 1 || (new_tokens <= MOST_DECODE_QUERIES && past_tokens);
    struct sum *sum = is_decoding ? &batch->decodes : &batch->prefills;
    sum->sequences += count;
    sum->tokens += count * new_tokens;
    if (!is_decoding) {
        double pairs = new_tokens * (past_tokens + new_tokens / 2.0);
        sum->pairs += count * pairs;
        sum->most_tokens = max_real(sum->most_tokens, new_tokens), sum->most_pairs = max_real(sum->most_pairs, pairs);
    }
    for (size_t i = 0; i < deployment->kernels.attenders.count; i++)
        add_to_attender(deployment->device, &deployment->kernels.attenders.items[i], count, new_tokens, past_tokens,
                        &batch->loads[i].prefill, is_decoding ? &batch->loads[i].decode : &batch->loads[i].picked);
}

void gpuperf_priv_batch_repeat(const gpuperf_deployment *deployment, struct batch *batch)
{
    double times = (double)deployment->plan.config.dp * deployment->plan.config.pp;
    if (times == 1)
        return;
    batch->decodes.sequences *= times, batch->decodes.tokens *= times;
    batch->prefills.sequences *= times, batch->prefills.tokens *= times, batch->prefills.pairs *= times;
    for (size_t i = 0; i < deployment->kernels.attenders.count; i++) {
        batch->loads[i].prefill = scaled(batch->loads[i].prefill, times);
        batch->loads[i].decode = scaled(batch->loads[i].decode, times);
        batch->loads[i].picked = scaled(batch->loads[i].picked, times);
    }
}

static void add_decodes(const gpuperf_deployment *deployment, const uint32_t *past_lens, size_t count,
                        struct batch *batch)
{
    enum { AT_ONCE = 256 };
    batch->decodes.sequences += (double)count;
    batch->decodes.tokens += (double)count;
    for (size_t i = 0; i < deployment->kernels.attenders.count; i++) {
        const struct attender *attender = &deployment->kernels.attenders.items[i];
        double least_keys = deployment->device->constants.decode[decode_cases(&attender->split)].least_keys;
        for (size_t first = 0; first < count; first += AT_ONCE) {
            uint32_t in_chunk[AT_ONCE];
            size_t some = (size_t)min_u64(count - first, AT_ONCE);
            for (size_t s = 0; attender->chunk && s < some; s++)
                in_chunk[s] = past_lens[first + s] % attender->chunk;
            add_single_decodes(&attender->split, least_keys, attender->chunk ? in_chunk : past_lens + first, some,
                               &batch->loads[i].decode);
        }
    }
}

void gpuperf_priv_batch_add_each(const gpuperf_deployment *deployment, const uint32_t *new_lens,
                                 const uint32_t *past_lens, size_t count, struct batch *batch)
{
    for (size_t first = 0, end; first < count; first = end + 1) {
        for (end = new_lens ? first : count; end < count && new_lens[end] == 1;)
            end++;
        if (end > first)
            add_decodes(deployment, past_lens + first, end - first, batch);
        if (end < count)
            gpuperf_priv_batch_add(deployment, 1, new_lens[end], past_lens[end], batch);
    }
}

/* An upper bound, which for lengths of real sequences is far below the limit. */
static uint32_t bound_of(const uint32_t *lengths, size_t count, uint32_t otherwise)
{
    uint32_t bits = lengths ? 0 : otherwise;
    for (size_t i = 0; lengths && i < count; i++)
        bits |= lengths[i];
    return bits;
}

gpuperf_status gpuperf_priv_batch_read(const gpuperf_deployment *deployment, const gpuperf_step *step,
                                       struct batch *batch, gpuperf_error *error)
{
    uint32_t count = max_u32(step->batch, 1), new_tokens = max_u32(step->new_tokens, 1);
    TRY(check_timed(deployment, error));
    TRY(check_size(count, MOST_SEQUENCES, "batch", error));
    if ((uint64_t)bound_of(step->new_lens, count, new_tokens) + bound_of(step->past_lens, count, step->past_tokens) >
        MOST_CONTEXT) {
        for (uint32_t i = 0; i < count; i++)
            TRY(check_tokens((uint64_t)(step->new_lens ? step->new_lens[i] : new_tokens) +
                                 (step->past_lens ? step->past_lens[i] : step->past_tokens),
                             error));
    }
    batch_clear(deployment, batch);
    if (step->past_lens && (step->new_lens || new_tokens == 1)) {
        gpuperf_priv_batch_add_each(deployment, step->new_lens, step->past_lens, count, batch);
    } else if (step->past_lens || step->new_lens) {
        for (uint32_t i = 0; i < count; i++)
            gpuperf_priv_batch_add(deployment, 1, step->new_lens ? step->new_lens[i] : new_tokens,
                                   step->past_lens ? step->past_lens[i] : step->past_tokens, batch);
    } else {
        gpuperf_priv_batch_add(deployment, count, new_tokens, step->past_tokens, batch);
    }
    return GPUPERF_OK;
}
