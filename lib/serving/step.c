/* The time of a step: its kernels one after another, and what the engine adds. */
#include "serving/step.h"

static void add(struct tally *tally, enum part part, const gpuperf_estimate *kernel, double times)
{
    gpuperf_estimate *sum = &tally->sum;
    double seconds = times * kernel->seconds;
    tally->parts[part] += seconds;
    tally->inherited_seconds += kernel->caveats & GPUPERF_CAVEAT_INHERITED ? seconds : 0;
    tally->borrowed_seconds += kernel->caveats & GPUPERF_CAVEAT_BORROWED ? seconds : 0;
    tally->extrapolated_seconds += kernel->caveats & GPUPERF_CAVEAT_EXTRAPOLATED ? seconds : 0;
    sum->caveats |= kernel->caveats;
    sum->seconds += seconds;
    sum->floor_seconds += times * kernel->floor_seconds;
    sum->launch_seconds += times * kernel->launch_seconds;
    sum->math_seconds += times * kernel->math_seconds;
    sum->exponential_seconds += times * kernel->exponential_seconds;
    sum->shared_seconds += times * kernel->shared_seconds;
    sum->l2_seconds += times * kernel->l2_seconds;
    sum->dram_seconds += times * kernel->dram_seconds;
    sum->link_seconds += times * kernel->link_seconds;
    sum->latency_seconds += times * kernel->latency_seconds;
    sum->tail_seconds += times * kernel->tail_seconds;
    sum->extra_pass_seconds += times * kernel->extra_pass_seconds;
    sum->flops += times * kernel->flops;
    sum->bytes += times * kernel->bytes;
}

static void add_matmul(const gpuperf_device *device, const struct matmul *matmul, double rows, enum part part,
                       struct tally *tally)
{
    struct product product = matmul->product;
    gpuperf_estimate estimate;
    gpuperf_priv_product_resize(&product, ceil(rows));
    gpuperf_priv_product_estimate(device, &product, device->cpu, &estimate);
    add(tally, part, &estimate, matmul->times);
}

static void add_stream(const gpuperf_device *device, double bytes, gpuperf_cache cache, double times, enum part part,
                       struct tally *tally)
{
    gpuperf_elementwise stream = {sizeof stream, GPUPERF_LAUNCH_MODE_GRAPH, cache, 0, bytes, 0};
    gpuperf_estimate estimate = GPUPERF_ESTIMATE_INIT;
    (void)gpuperf_elementwise_estimate(device, &stream, &estimate, NULL); /* the device has passed for a GEMM */
    add(tally, part, &estimate, times);
}

static void add_kernels(const gpuperf_device *device, const struct kernel_list *list, double tokens, enum part products,
                        enum part passes, struct tally *tally)
{
    for (size_t i = 0; i < list->matmuls.count; i++)
        add_matmul(device, &list->matmuls.items[i], tokens * list->matmuls.items[i].rows_per_token, products, tally);
    for (size_t i = 0; i < list->passes.count; i++)
        add_stream(device, tokens * list->passes.items[i].bytes_per_token, GPUPERF_CACHE_WARM,
                   list->passes.items[i].times, passes, tally);
}

static gpuperf_collective collective_of(const gpuperf_deployment_config *config, gpuperf_exchange exchange,
                                        uint32_t ranks, double bytes)
{
    uint32_t per_node = min_u32(ranks, config->gpus_per_node);
    while (per_node > 1 && ranks % per_node)
        per_node--;
    return (gpuperf_collective){
        .size = sizeof(gpuperf_collective),
        .exchange = exchange,
        .ranks = ranks,
        .ranks_per_node = per_node,
        .bytes = bytes,
        .network_bytes_per_second = config->network_bytes_per_second,
        .network_latency_seconds = config->network_latency_seconds,
    };
}

gpuperf_status gpuperf_priv_step_check_links(const struct plan *plan, gpuperf_error *error)
{
    uint32_t sizes[] = {plan->config.tp, plan->split.tensor, min_u32(plan->config.pp, 2)};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        gpuperf_collective collective = collective_of(&plan->config, GPUPERF_EXCHANGE_ALL_REDUCE, sizes[i], 1);
        gpuperf_estimate estimate = GPUPERF_ESTIMATE_INIT;
        TRY(gpuperf_collective_estimate(plan->device, &collective, &estimate, error));
    }
    return GPUPERF_OK;
}

/* Engines have all-reduce kernels of their own for small messages, which start faster than NCCL's. */
static void add_exchange(const gpuperf_deployment *deployment, gpuperf_collective collective, double times,
                         struct tally *tally)
{
    gpuperf_estimate estimate = GPUPERF_ESTIMATE_INIT;
    if (collective.ranks == 1 || times == 0)
        return;
    (void)gpuperf_collective_estimate(deployment->device, &collective, &estimate, NULL);
    if (collective.exchange == GPUPERF_EXCHANGE_ALL_REDUCE && collective.ranks == collective.ranks_per_node &&
        link_joins(deployment->device, collective.ranks)) {
        double own = estimate.link_seconds + gpuperf_priv_overheads.reduce_us * MICROSECOND * log2(collective.ranks);
        double saved = max_real(estimate.seconds - own, 0);
        estimate.seconds -= saved;
        estimate.latency_seconds = max_real(estimate.latency_seconds - saved, 0);
    }
    estimate.bytes = 0;
    add(tally, PART_COLLECTIVE, &estimate, times);
}

static double hidden_bytes(const gpuperf_deployment *deployment, double tokens)
{
    return tokens * deployment->model->config.hidden * value_bytes(deployment->plan.format);
}

/* Everything that each token of a `dp` group goes through, but attention and routed experts. */
static void add_dense(const gpuperf_deployment *deployment, double tokens, struct tally *tally)
{
    const gpuperf_deployment_config *config = &deployment->plan.config;
    uint32_t ranks = deployment->plan.split.tensor;
    double bytes = hidden_bytes(deployment, tokens);
    add_kernels(deployment->device, &deployment->kernels.dense, tokens, PART_LINEAR, PART_ELEMENTWISE, tally);
    add_exchange(deployment, collective_of(config, GPUPERF_EXCHANGE_ALL_REDUCE, ranks, bytes),
                 deployment->kernels.reductions, tally);
    if (config->pp == 1)
        return;
    /* Each rank hands its share of the state and the residual on, as one half of an exchange between two. */
    gpuperf_collective handover = collective_of(config, GPUPERF_EXCHANGE_ALL_GATHER, 2, 4 * bytes / ranks);
    double nodes = min_real(ceil((double)config->tp * config->pp / config->gpus_per_node), config->pp);
    add_exchange(deployment, handover, config->pp - nodes, tally);
    handover.ranks_per_node = 1;
    add_exchange(deployment, handover, nodes - 1, tally);
}

/* The step waits for the busiest group of experts: the largest of `groups` counts that scatter about their mean. */
static double busiest_share(double tokens, double rows_per_token, uint32_t groups)
{
    return groups == 1 ? 1
                       : min_real(1 + sqrt(2 * log(groups) * (1 - 1.0 / groups) / (tokens * rows_per_token)), groups);
}

static void add_experts(const gpuperf_deployment *deployment, double tokens, struct tally *tally)
{
    const gpuperf_deployment_config *config = &deployment->plan.config;
    const struct kernels *kernels = &deployment->kernels;
    if (!kernels->experts.matmuls.count)
        return;
    double busiest = busiest_share(tokens, kernels->experts.matmuls.items[0].rows_per_token, config->ep);
    add_kernels(deployment->device, &kernels->experts, tokens * busiest, PART_EXPERT, PART_EXPERT, tally);
    /* Groups with their own tokens send each to its experts and back; without `ep`, every rank needs them all. */
    if (config->dp > 1 && config->ep > 1)
        add_exchange(
            deployment,
            collective_of(config, GPUPERF_EXCHANGE_ALL_TO_ALL, config->tp, tokens * kernels->routed_bytes / config->ep),
            2 * kernels->expert_layers, tally);
    else if (config->dp > 1)
        add_exchange(deployment,
                     collective_of(config, GPUPERF_EXCHANGE_ALL_GATHER, config->tp, hidden_bytes(deployment, tokens)),
                     2 * kernels->expert_layers, tally);
}

static void add_head(const gpuperf_deployment *deployment, double sampled, struct tally *tally)
{
    const struct plan *plan = &deployment->plan;
    double bytes = sampled * deployment->model->config.vocabulary * value_bytes(plan->format);
    add_kernels(deployment->device, &deployment->kernels.head, sampled, PART_LINEAR, PART_ELEMENTWISE, tally);
    add_exchange(deployment, collective_of(&plan->config, GPUPERF_EXCHANGE_ALL_GATHER, plan->split.tensor, bytes), 1,
                 tally);
}

/* Of the sequences of one kind, the share that the busiest of `ways` gets. */
static double share_among(double sequences, double ways)
{
    return ways == 1 || sequences == 0 ? 1 : ceil(sequences / ways) / sequences;
}

/* Likewise of the prefills' tokens. No sequence is divided, and an engine gives none of the ways over its budget. */
static double prefill_share_among(struct sum prefills, double ways, double budget)
{
    if (ways == 1 || prefills.sequences == 0)
        return 1;
    double tokens = share_among(prefills.sequences, ways) * prefills.tokens;
    tokens = prefills.tokens <= ways * budget ? min_real(tokens, budget) : tokens;
    return max_real(tokens, prefills.most_tokens) / prefills.tokens;
}

/* The batch as the busiest micro-batch of the busiest `dp` group has it. */
struct slice {
    double decode_share, prefill_share;
    double tokens, sampled, sequences;
    double routed_tokens; /* of all groups */
};

static double nearest(double amount)
{
    return (double)(int64_t)(amount + 0.5);
}

static struct slice slice_of(const gpuperf_deployment_config *config, const struct batch *batch)
{
    struct sum decodes = batch->decodes, prefills = batch->prefills;
    double ways = (double)config->pp * config->dp, budget = config->token_budget;
    double decode = share_among(decodes.sequences, ways), prefill = prefill_share_among(prefills, ways, budget);
    double prompts = share_among(prefills.sequences, ways) * prefills.sequences;
    double routed = share_among(decodes.sequences, config->pp) * decodes.tokens +
                    prefill_share_among(prefills, config->pp, budget * config->dp) * prefills.tokens;
    return (struct slice){
        .decode_share = decode,
        .prefill_share = prefill,
        .tokens = nearest(decode * decodes.tokens + prefill * prefills.tokens),
        .sampled = nearest(decode * decodes.tokens + prompts),
        .sequences = decode * decodes.sequences + prompts,
        .routed_tokens = nearest(routed),
    };
}

/* A share of some work that is no smaller than the part of its heaviest sequence. */
static double share_with(double share, double heaviest, double all)
{
    return heaviest > share * all ? min_real(heaviest / all, 1) : share;
}

static struct load joined(struct load load, struct load more)
{
    load.sequences += more.sequences, load.queries += more.queries, load.scores += more.scores;
    load.read_keys += more.read_keys, load.blocks += more.blocks, load.keys += more.keys;
    load.longest = max_real(load.longest, more.longest), load.most_rows = max_real(load.most_rows, more.most_rows);
    return load;
}

/* What depends on the sequences, and not on the number of tokens alone. */
static void add_mixing(const gpuperf_deployment *deployment, const struct batch *batch, struct slice slice,
                       struct tally *tally)
{
    const struct kernels *kernels = &deployment->kernels;
    const gpuperf_device *device = deployment->device;
    double prefill_share = share_with(slice.prefill_share, batch->prefills.most_pairs, batch->prefills.pairs);
    for (size_t i = 0; i < kernels->attenders.count; i++) {
        const struct attender *attender = &kernels->attenders.items[i];
        struct load prefill = scaled(batch->loads[i].prefill, prefill_share), decode = batch->loads[i].decode;
        decode = scaled(decode, share_with(slice.decode_share, decode.longest, decode.read_keys));
        if (batch->loads[i].picked.sequences > 0)
            decode = joined(decode, scaled(batch->loads[i].picked, slice.prefill_share));
        gpuperf_estimate estimate;
        gpuperf_priv_attention_time(device, &attender->tiled, &prefill, &attender->split, &decode, &estimate);
        add(tally, PART_ATTENTION, &estimate, attender->layers);
        if (attender->expansion.times > 0 && prefill.read_keys > prefill.queries + 0.5)
            add_matmul(device, &attender->expansion, prefill.read_keys - prefill.queries, PART_ATTENTION, tally);
        if (deployment->plan.config.gather_cost > 0)
            add_stream(device, 2 * (prefill.read_keys + decode.read_keys) * attender->split.token_bytes,
                       GPUPERF_CACHE_COLD, attender->layers * deployment->plan.config.gather_cost, PART_GATHER, tally);
    }
    if (kernels->recurrent_layers > 0)
        add_stream(device, 2 * slice.sequences * kernels->state_bytes, GPUPERF_CACHE_COLD, kernels->recurrent_layers,
                   PART_RECURRENT, tally);
    if (kernels->recurrent_layers > 0 && batch->prefills.tokens > 0)
        add_kernels(device, &kernels->scans, slice.prefill_share * batch->prefills.tokens, PART_RECURRENT,
                    PART_RECURRENT, tally);
    double engine_seconds =
        MICROSECOND *
        (kernels->overheads.step_us + kernels->overheads.layer_us * deployment->model->layers +
         gpuperf_priv_overheads.sequence_us * sqrt(slice.sequences) + gpuperf_priv_overheads.token_us * slice.tokens);
    tally->parts[PART_ENGINE] = engine_seconds;
    tally->sum.seconds += engine_seconds;
    tally->sum.launch_seconds += engine_seconds;
}

void gpuperf_priv_step_time(const gpuperf_deployment *deployment, const struct batch *batch, struct tally *tally)
{
    struct slice slice = slice_of(&deployment->plan.config, batch);
    *tally = (struct tally){.parts = {0}};
    if (slice.tokens == 0)
        return;
    add_dense(deployment, slice.tokens, tally);
    add_experts(deployment, slice.routed_tokens, tally);
    add_head(deployment, slice.sampled, tally);
    add_mixing(deployment, batch, slice, tally);
}

static ALWAYS_INLINE double recall(const gpuperf_deployment *deployment, double *known,
                                   void (*add_some)(const gpuperf_deployment *, double, struct tally *), double tokens)
{
    if (tokens < MEMO_TOKENS && known[(size_t)tokens] > 0)
        return known[(size_t)tokens];
    struct tally tally = {.parts = {0}};
    add_some(deployment, tokens, &tally);
    if (tokens < MEMO_TOKENS)
        known[(size_t)tokens] = tally.sum.seconds;
    return tally.sum.seconds;
}

double gpuperf_priv_step_seconds(const gpuperf_deployment *deployment, const struct batch *batch, struct memo *memo)
{
    struct slice slice = slice_of(&deployment->plan.config, batch);
    struct tally tally = {.parts = {0}};
    add_mixing(deployment, batch, slice, &tally);
    return tally.sum.seconds + recall(deployment, memo->dense, add_dense, slice.tokens) +
           recall(deployment, memo->head, add_head, slice.sampled) +
           (deployment->kernels.expert_layers > 0 ? recall(deployment, memo->experts, add_experts, slice.routed_tokens)
                                                  : 0);
}

/* A kernel that was not measured marks the step only if such kernels take a good part of it. */
static gpuperf_caveats caveats_of(const gpuperf_deployment *deployment, const struct tally *tally)
{
    double least = tally->sum.seconds / 4;
    bool is_mostly_engine = tally->parts[PART_ENGINE] > 0.6 * tally->sum.seconds; /* as in no measured step */
    gpuperf_caveats graded = GPUPERF_CAVEAT_INHERITED | GPUPERF_CAVEAT_BORROWED | GPUPERF_CAVEAT_EXTRAPOLATED;
    return (tally->sum.caveats & ~graded) | deployment->kernels.caveats |
           (tally->borrowed_seconds > least                              ? GPUPERF_CAVEAT_BORROWED
            : tally->borrowed_seconds + tally->inherited_seconds > least ? GPUPERF_CAVEAT_INHERITED
                                                                         : 0U) |
           (tally->extrapolated_seconds > least || is_mostly_engine ? GPUPERF_CAVEAT_EXTRAPOLATED : 0);
}

gpuperf_status gpuperf_step_estimate(const gpuperf_deployment *deployment, const gpuperf_step *step,
                                     gpuperf_estimate *estimate, gpuperf_step_parts *parts, gpuperf_error *error)
{
    gpuperf_step in;
    struct batch batch;
    struct tally tally;
    TRY(READ_STRUCT(in, step));
    TRY(gpuperf_priv_batch_read(deployment, &in, &batch, error));
    gpuperf_priv_step_time(deployment, &batch, &tally);
    gpuperf_estimate out = tally.sum;
    out.caveats = caveats_of(deployment, &tally);
    out.seconds = gpuperf_priv_correct(in.corrector, tally.parts);
    out.floor_seconds =
        min_real(out.floor_seconds, out.seconds); /* a measurement outranks the roofline's assumptions */
    struct spreads spreads = SPREADS_OF(deployment->device->constants.gemm);
    spreads.own = gpuperf_priv_overheads.spread;
    double seen = gpuperf_priv_corrector_spread(in.corrector, -1);
    finish(&out, seen < 0 ? spreads : (struct spreads){seen, 0, 0});
    if (parts) {
        const double *p = tally.parts;
        gpuperf_step_parts shares = {
            .linear_seconds = p[PART_LINEAR],
            .expert_seconds = p[PART_EXPERT],
            .attention_seconds = p[PART_ATTENTION],
            .recurrent_seconds = p[PART_RECURRENT],
            .gather_seconds = p[PART_GATHER],
            .elementwise_seconds = p[PART_ELEMENTWISE],
            .collective_seconds = p[PART_COLLECTIVE],
            .engine_seconds = p[PART_ENGINE],
        };
        TRY(WRITE_STRUCT(parts, shares));
    }
    return WRITE_STRUCT(estimate, out);
}
