/* The time of a library's attention. Sequences with many new tokens go to a kernel that tiles the queries (prefill),
 * and those with few to one that splits the keys (decode). A mixed batch takes the two in turn. */
#include "timing/attention_load.h"

enum { USUAL_DIMS = 256 };
#define L2_RAMP 0.5

static ALWAYS_INLINE double fma_cycles_of(const gpuperf_device *device, const struct heads *heads)
{
    return 2 * device->machine.sms / (heads->peak.flops_per_second * device->machine.seconds_per_cycle);
}

/* Results, and the queries of a decode, have 16 bits even where the arithmetic has fewer. */
static ALWAYS_INLINE double wide_size(const struct heads *heads)
{
    return max_real(heads->q_size, 2);
}

static ALWAYS_INLINE void add_prefill_time(const gpuperf_device *device, const struct heads *heads,
                                           const struct prefill_constants *c, const struct load *load,
                                           gpuperf_estimate *out)
{
    const struct machine *machine = &device->machine;
    /* Kernels are tuned for heads of 128; other powers of two get less care, in FP8 above all. */
    double penalty = heads->dims != heads->padded_dims || heads->dims == USUAL_DIMS ? 1
                     : heads->dims < USUAL_DIMS                                     ? c->small_heads
                                                                                    : c->large_heads;
    double filled = load->queries / (load->blocks * c->tile_rows);
    double math = heads->padded_dims * fma_cycles_of(device, heads) / c->math_share;
    double shared = penalty * c->score_cycles * heads->padded_dims / USUAL_DIMS,
           exponential = penalty * c->exp_slots / machine->sfu_lanes;
    double score_cycles = sqrt(sqrt(math * math * (math * math) + shared * shared * (shared * shared) +
                                    exponential * exponential * (exponential * exponential)));
    double key_cycles = c->tile_rows * score_cycles,
           start_cycles = c->block_cycles * (1 - c->row_share * (1 - filled)) *
                          (heads->dims == heads->padded_dims && heads->dims != USUAL_DIMS ? c->head_block : 1);
    double waves = load->blocks * heads->q_heads * machine->per_sm,
           mean_cycles = start_cycles + key_cycles * load->keys / load->blocks;
    double earlier_waves = c->wave_share * (ceil(waves) - 1) + (1 - c->wave_share) * max_real(waves - 1, 0);
    double sm_seconds =
        (earlier_waves * mean_cycles + start_cycles / 2 + load->longest * key_cycles) * machine->seconds_per_cycle;

    double values = load->queries * heads->q_heads * heads->dims / 2,
           new_values = load->queries * heads->kv_heads * heads->dims;
    double bytes = values * (heads->q_size + wide_size(heads)) + load->read_keys * heads->token_bytes, append_bytes = 0;
    if (heads->in.flags & GPUPERF_ATTENTION_APPEND_KV)
        append_bytes =
            values * (2 + heads->q_size) + c->append_kv_share * (2 * new_values + load->queries * heads->token_bytes);
    double byte_seconds =
        missed_share(machine, heads->in.cache, bytes + (append_bytes > 0 ? 2 * new_values : 0), c->l2_share, L2_RAMP) *
        seconds_per_dram_byte(device, c->dram_share);
    double append_seconds =
        append_bytes * max_real(byte_seconds, machine->seconds_per_cycle * machine->per_sm / c->append_bytes);

    double score_seconds = load->scores * heads->q_heads * machine->per_sm * machine->seconds_per_cycle;
    out->math_seconds += score_seconds * math;
    out->shared_seconds += score_seconds * shared;
    out->exponential_seconds += score_seconds * exponential;
    out->latency_seconds += (earlier_waves + 0.5) * start_cycles * machine->seconds_per_cycle;
    out->tail_seconds += max_real(sm_seconds - score_seconds * score_cycles -
                                      (earlier_waves + 0.5) * start_cycles * machine->seconds_per_cycle,
                                  0);
    out->dram_seconds += bytes * byte_seconds;
    out->extra_pass_seconds += append_seconds;
    out->launch_seconds += c->start_us * MICROSECOND;
    out->seconds += c->start_us * MICROSECOND + append_seconds +
                    sqrt(sm_seconds * sm_seconds + bytes * byte_seconds * (bytes * byte_seconds));
    out->bytes += bytes;
    out->tile_m = (uint32_t)c->tile_rows;
}

/* What the two kinds of decode kernel differ in. */
struct decoder {
    double blocks, start_cycles, cycles, longest_cycles, most_splits, serial_share;
};

/* A block for each KV head, with its queries as the rows of a matrix product. */
static ALWAYS_INLINE struct decoder grouped_decoder(const struct heads *heads, const struct decode_constants *c,
                                                    const struct load *load, double row_cycles)
{
    double size = heads->padded_dims / USUAL_DIMS, key_cycles = c->key_cycles * size;
    double start_cycles = c->block_cycles * (1 + c->head_growth * size) * (1 + c->group_growth * load->most_rows);
    return (struct decoder){
        load->sequences * heads->kv_heads,
        start_cycles,
        heads->kv_heads * (load->sequences * start_cycles + load->keys * key_cycles + load->blocks * row_cycles),
        max_real(load->longest, c->least_keys) * (key_cycles + ceil(load->most_rows / MMA_ROWS) * row_cycles),
        c->most_splits,
        c->serial_share,
    };
}

/* A block for each query head, on the vector units. */
static ALWAYS_INLINE struct decoder single_decoder(const struct heads *heads, const struct decode_constants *c,
                                                   const struct load *load)
{
    double key_cycles = c->single_key_cycles * heads->padded_dims / USUAL_DIMS, blocks = load->queries * heads->q_heads;
    return (struct decoder){blocks,
                            c->single_block_cycles,
                            blocks * c->single_block_cycles + load->scores * heads->q_heads * key_cycles,
                            load->longest * key_cycles,
                            c->single_splits,
                            c->single_serial_share};
}

static ALWAYS_INLINE void add_decode_time(const gpuperf_device *device, const struct heads *heads,
                                          const struct decode_constants *c, const struct load *load,
                                          gpuperf_estimate *out)
{
    const struct machine *machine = &device->machine;
    bool is_single = heads->in.flags == (heads->in.flags & GPUPERF_ATTENTION_UNMASKED) + GPUPERF_ATTENTION_APPEND_KV &&
                     load->queries == load->sequences &&
                     (heads->group < c->least_group || heads->group > c->most_group);
    double row_cycles = MMA_ROWS * heads->padded_dims * fma_cycles_of(device, heads);
    /* `row_cost` is of kernels for a few queries a key. A latent has so many that its kernels tile them as a prefill's.
     */
    double row_cost = heads->in.flags & GPUPERF_ATTENTION_LATENT
                          ? min_real(c->row_cost, 1 / device->constants.prefill->math_share)
                          : c->row_cost;
    struct decoder kernel =
        is_single ? single_decoder(heads, c, load) : grouped_decoder(heads, c, load, row_cost * row_cycles);
    double splits =
        max_real(min_real(min_real(c->split_blocks * machine->sms / kernel.blocks, load->longest / c->split_keys),
                          kernel.most_splits),
                 1);
    double per_split = 1 / splits, waves = kernel.blocks * machine->per_sm;
    double unevenness = waves > 1 ? 1 + c->wave_share * (ceil(waves) / waves - 1) : 1;
    double busy_seconds = kernel.cycles * unevenness * machine->per_sm * machine->seconds_per_cycle;
    double chain_seconds =
        (c->serial_share * kernel.start_cycles / 2 + kernel.serial_share * kernel.longest_cycles * per_split) *
        machine->seconds_per_cycle;

    double bytes =
        load->read_keys * heads->token_bytes + wide_size(heads) * load->queries * heads->q_heads * heads->dims;
    double dram_seconds = bytes * missed_share(machine, heads->in.cache, bytes, c->l2_share, L2_RAMP) *
                          seconds_per_dram_byte(device, c->dram_share);
    double l2_seconds = bytes * machine->per_sm * machine->seconds_per_cycle / c->l2_bytes;
    double sm_squared = busy_seconds * busy_seconds + chain_seconds * chain_seconds,
           memory_seconds = max_real(dram_seconds, l2_seconds);
    double merge_seconds = c->merge_us * MICROSECOND * (1 - per_split) *
                           (1 + (is_single ? 0 : c->merge_growth * load->most_rows * heads->padded_dims / USUAL_DIMS));
    /* A second kernel in the same step needs no passes of its own. */
    double start_seconds =
        (out->launch_seconds > 0 ? device->constants.elementwise->start_us : c->start_us) * MICROSECOND;

    double math_seconds =
        load->scores * heads->q_heads * row_cycles / MMA_ROWS * machine->per_sm * machine->seconds_per_cycle;
    out->math_seconds += math_seconds;
    out->exponential_seconds +=
        load->scores * heads->q_heads * machine->per_sm * machine->seconds_per_cycle / machine->sfu_lanes;
    out->latency_seconds += max_real(chain_seconds, busy_seconds - math_seconds);
    out->dram_seconds += dram_seconds;
    out->l2_seconds += l2_seconds;
    out->extra_pass_seconds += merge_seconds;
    out->launch_seconds += start_seconds;
    out->seconds +=
        start_seconds + merge_seconds +
        sqrt(sqrt(sm_squared * sm_squared + memory_seconds * memory_seconds * (memory_seconds * memory_seconds)));
    out->bytes += bytes;
    out->splits = (uint32_t)splits;
}

static bool is_extrapolated(const struct heads *heads, const struct load *prefill, const struct load *decode)
{
    const gpuperf_attention *in = &heads->in;
    uint32_t bits = format_of(in->format)->storage_bits, kv_bits = format_of(in->kv_format)->storage_bits;
    return in->q_lens || in->kv_lens || has_unmeasured_heads(in) || (bits != 8 && bits != 16) ||
           (kv_bits != 8 && kv_bits != 16) || decode->queries > decode->sequences ||
           (prefill->sequences > 0 && kv_bits != bits);
}

/* The bits of a model, or of its cases. */
static ALWAYS_INLINE uint32_t subjects_of(enum subject model, enum subject narrow, uint32_t cases)
{
    return cases ? cases << narrow : 1U << model;
}

static ALWAYS_INLINE void time_loads(const gpuperf_device *device, const struct heads *tiled,
                                     const struct load *prefill, const struct heads *split, const struct load *decode,
                                     gpuperf_estimate *out)
{
    *out = (gpuperf_estimate){.flops =
                                  2 * tiled->q_heads * (prefill->scores * tiled->dims + decode->scores * split->dims)};
    uint32_t subjects = 0;
    if (prefill->sequences > 0) {
        add_prefill_time(device, tiled, &device->constants.prefill[prefill_cases(tiled)], prefill, out);
        subjects |= subjects_of(SUBJECT_PREFILL, SUBJECT_PREFILL_NARROW, prefill_cases(tiled));
    }
    if (decode->sequences > 0) {
        add_decode_time(device, split, &device->constants.decode[decode_cases(split)], decode, out);
        subjects |= subjects_of(SUBJECT_DECODE, SUBJECT_DECODE_NARROW, decode_cases(split));
    }
    out->caveats = device->machine.caveats | tiled->peak.caveats | coverage(device, subjects);
    out->floor_seconds = max_real(out->flops / (tiled->peak.flops_per_second * clock_gain_of(device)),
                                  least_dram_seconds(&device->machine, tiled->in.cache, out->bytes));
}

void gpuperf_priv_attention_time(const gpuperf_device *device, const struct heads *tiled, const struct load *prefill,
                                 const struct heads *split, const struct load *decode, gpuperf_estimate *out)
{
    time_loads(device, tiled, prefill, split, decode, out);
    out->seconds = max_real(out->seconds, out->floor_seconds);
}

gpuperf_status gpuperf_attention_estimate(const gpuperf_device *device, const gpuperf_attention *attention,
                                          gpuperf_estimate *estimate, gpuperf_error *error)
{
    struct heads heads;
    TRY(read_heads(device, attention, &heads, error));
    if (UNLIKELY(device->machine.sfu_lanes == 0))
        return fail_missing(device, FACT_SM_SFU_LANES, error);
    const gpuperf_attention *in = &heads.in;
    const struct prefill_constants *tiled = &device->constants.prefill[prefill_cases(&heads)];
    const struct decode_constants *split = &device->constants.decode[decode_cases(&heads)];

    struct load prefill = {0}, decode = {0};
    uint32_t kinds = in->q_lens || in->kv_lens ? in->batch : 1;
    double count = kinds == 1 ? in->batch : 1;
    for (uint32_t i = 0; i < kinds; i++) {
        uint32_t q_len = in->q_lens ? in->q_lens[i] : in->q_len, kv_len = in->kv_lens ? in->kv_lens[i] : in->kv_len;
        TRY(check_lengths(&heads, q_len, kv_len, error));
        if (q_len && is_decode(&heads, q_len, kv_len))
            add_decode(&heads, split->least_keys, count, q_len, kv_len, &decode);
        else if (q_len)
            add_prefill(&heads, tiled->tile_rows, count, q_len, kv_len, &prefill);
    }

    gpuperf_estimate out;
    time_loads(device, &heads, &prefill, &heads, &decode, &out);
    out.caveats |= is_extrapolated(&heads, &prefill, &decode) ? GPUPERF_CAVEAT_EXTRAPOLATED : 0;
    wait_for_host(&out, in->launch_mode, out.seconds > 0 ? device->constants.gemm->host_us : 0);
    finish(&out, prefill.sequences > 0 ? SPREADS_OF(tiled) : SPREADS_OF(split));
    return WRITE_STRUCT(estimate, out);
}
