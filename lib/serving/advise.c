/* What would make a model fit, found by planning it again with one setting changed. */
#include "base/advice.h"
#include "serving/deployment.h"

static bool holds(const gpuperf_deployment *deployment, gpuperf_deployment_config config, double sequences,
                  struct plan *plan)
{
    return gpuperf_priv_plan_make(deployment->device, deployment->model, &config, plan, NULL) == GPUPERF_OK &&
           plan->memory.fits && (sequences <= 1 || plan->memory.max_concurrency >= sequences);
}

/* Experts and attention stay divided as far as they were: not at all, or over every GPU. */
static gpuperf_deployment_config on_gpus(gpuperf_deployment_config config, uint32_t tp, uint32_t pp)
{
    config.ep = config.ep > 1 ? tp : config.ep;
    config.dp = config.dp > 1 ? max_u32(tp / (config.tp / config.dp), 1) : config.dp;
    config.tp = tp, config.pp = pp, config.kv_blocks = 0;
    return config;
}

static gpuperf_deployment_config fewest_gpus(const gpuperf_deployment *deployment, double sequences)
{
    enum { MOST_TRIED = 512 };
    uint32_t node = max_u32(deployment->plan.config.gpus_per_node, 1);
    bool spans_nodes = deployment->given.ep > 1 || deployment->given.dp > 1;
    struct plan plan;
    /* GPUs are rented in powers of two, and then by the node. */
    for (uint32_t gpus = 1; gpus <= MOST_TRIED; gpus = gpus < node ? min_u32(2 * gpus, node) : gpus + node) {
        for (uint32_t tp = spans_nodes ? gpus : min_u32(gpus, node); tp > 0; tp--) {
            gpuperf_deployment_config config = on_gpus(deployment->given, tp, gpus / tp);
            if (gpus % tp == 0 && holds(deployment, config, sequences, &plan))
                return config;
        }
    }
    gpuperf_deployment_config none = deployment->given;
    none.tp = none.pp = 0;
    return none;
}

gpuperf_status gpuperf_deployment_fewest_gpus(const gpuperf_deployment *deployment, uint32_t sequences,
                                              gpuperf_deployment_config *config, gpuperf_error *error)
{
    REQUIRE(deployment);
    gpuperf_deployment_config out = fewest_gpus(deployment, sequences);
    return WRITE_STRUCT(config, out);
}

static void advise_narrower_weights(const gpuperf_deployment *deployment, struct advice_list *list)
{
    static const gpuperf_format FORMATS[] = {GPUPERF_FORMAT_FP8, GPUPERF_FORMAT_INT4};
    gpuperf_deployment_config config = deployment->given;
    struct plan plan;
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        config.weight_format = FORMATS[i];
        if (format_of(FORMATS[i])->storage_bits < format_of(deployment->plan.config.weight_format)->storage_bits &&
            holds(deployment, config, 1, &plan)) {
            ADVISE(list, NARROWER_WEIGHTS, format_of(FORMATS[i])->storage_bits, (double)plan.memory.weight_bytes);
            return;
        }
    }
}

static void advise_larger_fraction(const gpuperf_deployment *deployment, struct advice_list *list)
{
    enum { MOST_PERCENT = 96 }; /* past this, the runtime itself has no room */
    gpuperf_deployment_config config = deployment->given;
    struct plan plan;
    double fraction = deployment->plan.config.memory_fraction;
    for (int percent = (int)(100 * fraction) + 1; percent <= MOST_PERCENT; percent++) {
        config.memory_fraction = percent / 100.0;
        if (holds(deployment, config, 1, &plan)) {
            ADVISE(list, LARGER_FRACTION, config.memory_fraction, fraction);
            return;
        }
    }
}

static void advise_to_fit(const gpuperf_deployment *deployment, struct advice_list *list)
{
    const struct plan *plan = &deployment->plan;
    const gpuperf_memory_plan *memory = &plan->memory;
    double blocks = max_u32(memory->sequence_blocks, plan->config.kv_blocks);
    ADVISE(list, SHORT_OF_MEMORY, (double)memory->missing_bytes, (double)memory->weight_bytes,
           blocks * (double)memory->block_bytes, plan->usable_bytes);
    if (plan->config.kv_blocks > plan->room_blocks && plan->room_blocks > memory->sequence_blocks)
        ADVISE(list, FEWER_BLOCKS, plan->room_blocks, plan->config.kv_blocks);
    if (memory->longest_context && memory->longest_context < plan->config.max_context &&
        memory->blocks <= plan->room_blocks)
        ADVISE(list, SHORTER_CONTEXT, memory->longest_context, plan->config.max_context);
    advise_larger_fraction(deployment, list);
    advise_narrower_weights(deployment, list);
    gpuperf_deployment_config more = fewest_gpus(deployment, 1);
    if (more.tp && !plan->config.kv_blocks)
        ADVISE(list, MORE_GPUS, more.tp * more.pp, more.tp, more.pp);
}

gpuperf_status gpuperf_deployment_advise(const gpuperf_deployment *deployment, gpuperf_advice *advice, size_t stride,
                                         size_t capacity, size_t *needed, gpuperf_error *error)
{
    REQUIRE(deployment);
    const struct plan *plan = &deployment->plan;
    struct advice_list list = {.count = 0};
    if (!plan->memory.fits)
        advise_to_fit(deployment, &list);

    gpuperf_deployment_config narrow = deployment->given;
    struct plan other;
    narrow.kv_format = GPUPERF_FORMAT_FP8;
    if (plan->memory.max_concurrency < plan->config.max_sequences && holds(deployment, narrow, 1, &other) &&
        other.memory.max_concurrency > 1.1 * plan->memory.max_concurrency)
        ADVISE(&list, NARROWER_CACHE, other.memory.max_concurrency, plan->memory.max_concurrency);

    uint64_t whole_bytes = 0;
    TRY(gpuperf_model_kv_bytes(deployment->model, plan->config.kv_format, &whole_bytes, error));
    double copies = (double)plan->memory.kv_bytes_per_token * plan->split.tensor * plan->config.pp /
                    (double)max_u64(whole_bytes, 1);
    if (copies >= 1.5 && plan->split.tensor > 1)
        ADVISE(&list, REPLICATED_CACHE, copies);
    return advice_write(&list, advice, stride, capacity, needed, error);
}
