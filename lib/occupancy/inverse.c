/* The inverse questions: which block size, and how much may a kernel use. */
#include "base/sized.h"
#include "occupancy/model.h"

struct choice {
    uint32_t threads;
    uint32_t blocks;
};

/* With fixed shared memory, only the warps of a block vary: blocks = min(most blocks, most warps / warps). */
static struct choice choose_with_fixed_shared(const struct sm *sm, const struct demand *demand)
{
    struct register_row row = register_row_of(sm, demand);
    uint32_t most_warps = min_u32(min_u32(sm->max_warps, row.warps_per_sm), demand->scalar_warps);
    uint32_t most_blocks = min_u32(min_u32(sm->max_blocks, demand->tensor_blocks),
                                   min_u32(blocks_by_shared(sm, demand), blocks_by_barriers(sm, demand)));
    struct choice best = {0, 0};
    for (uint32_t warps = min_u32(warps_of(demand), row.warps_per_block), resident = 0;
         min_u32(warps * most_blocks, most_warps) << demand->warp_shift > resident; warps--) {
        uint32_t threads = min_u32(warps << demand->warp_shift, demand->threads);
        uint32_t blocks = min_u32(most_blocks, (uint32_t)(most_warps * sm->warp_reciprocal[warps] >> 32));
        best.threads = threads * blocks > resident ? threads : best.threads;
        resident = max_u32(resident, threads * blocks);
    }
    if (best.threads)
        best.blocks = min_u32(most_blocks, whole_blocks(sm, most_warps, ((best.threads - 1) >> demand->warp_shift) + 1));
    return best;
}

static struct choice choose_by_trying_all(const struct query *query, const struct demand *largest,
                                          gpuperf_shared_for_threads *shared, void *context)
{
    /* Whole vectors: the rows past the last size repeat the smallest. */
    enum { VECTOR = 16 };
    int32_t threads[MAX_BLOCK_WARPS], bytes[MAX_BLOCK_WARPS], blocks[MAX_BLOCK_WARPS];
    uint32_t sizes = warps_of(largest);
    uint32_t rows = (sizes + VECTOR - 1) / VECTOR * VECTOR;
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t size = min_u32((row < sizes ? sizes - row : 1) << largest->warp_shift, largest->threads);
        uint64_t extra_bytes = shared && row < sizes ? shared(size, context) : 0;
        threads[row] = (int32_t)size;
        bytes[row] =
            (int32_t)min_u64(add_saturating(dynamic_shared_bytes(&query->launch, size), extra_bytes), SHARED_CEILING);
    }
    struct query fixed = *query;
    fixed.launch.dynamic_shared_bytes_per_thread = 0;
    gpuperf_candidates columns = {.count = rows, .threads = threads, .dynamic_shared_bytes = bytes, .blocks_per_sm = blocks};
    (void)gpuperf_priv_occupancy_many(&fixed, &columns, query->device->cpu, NULL); /* every row is valid */

    /* The row in the low bits makes the largest size win among equals. */
    int32_t best = 0;
    for (uint32_t row = 0; row < sizes; row++) {
        int32_t score = threads[row] * blocks[row] * MAX_BLOCK_WARPS + (int32_t)(MAX_BLOCK_WARPS - 1 - row);
        best = score > best ? score : best;
    }
    size_t row = (size_t)(MAX_BLOCK_WARPS - 1 - best % MAX_BLOCK_WARPS);
    return best < MAX_BLOCK_WARPS ? (struct choice){0, 0} : (struct choice){(uint32_t)threads[row], (uint32_t)blocks[row]};
}

gpuperf_block_size gpuperf_priv_best_block_size(const struct query *query, uint32_t most_threads,
                                                gpuperf_shared_for_threads *shared, void *context)
{
    const struct sm *sm = &query->device->sm;
    struct demand demand = query->demand;
    demand.threads = min_u32(min_u32(sm->max_block_threads, demand.most_threads), most_threads ? most_threads : UINT32_MAX);
    bool is_simple = !shared && !query->launch.dynamic_shared_bytes_per_thread && !demand.refused &&
                     demand.block_multiple == 1 && demand.fewest_threads <= 1;
    struct choice best =
        is_simple ? choose_with_fixed_shared(sm, &demand) : choose_by_trying_all(query, &demand, shared, context);
    uint32_t warps = (best.threads + (1U << demand.warp_shift) - 1) >> demand.warp_shift;
    return (gpuperf_block_size){
        .threads = best.threads,
        .blocks_per_sm = best.blocks,
        .grid_blocks = best.blocks * fact_u32(query->device, FACT_SM_COUNT, 0),
        .occupancy = (double)(warps * best.blocks) / sm->max_warps,
    };
}

gpuperf_status gpuperf_occupancy_block_size(const gpuperf_device *device, const gpuperf_kernel *kernel,
                                            const gpuperf_launch *launch, gpuperf_shared_for_threads *shared,
                                            void *context, gpuperf_block_size *best, gpuperf_error *error)
{
    struct query query;
    TRY(gpuperf_priv_query_start(&query, device, kernel, launch, error));
    gpuperf_block_size out = gpuperf_priv_best_block_size(&query, query.launch.threads, shared, context);
    return WRITE_STRUCT(best, out);
}

/* Raises `*resource`, a field of `demand` that now keeps `blocks`, as far as still keeps them. */
static uint32_t most_that_keeps(const struct sm *sm, struct demand *demand, uint32_t *resource, uint32_t ceiling,
                                uint32_t blocks)
{
    uint32_t low = *resource;
    for (uint32_t high = ceiling; low < high;) {
        *resource = (low + high + 1) / 2;
        if (gpuperf_priv_evaluate(sm, demand).blocks_per_sm >= blocks)
            low = *resource;
        else
            high = *resource - 1;
    }
    return *resource = low;
}

static uint32_t limits_below(const gpuperf_occupancy *answer, uint32_t blocks)
{
    const uint32_t limits[] = {answer->limit_warps,    answer->limit_blocks,        answer->limit_registers,
                               answer->limit_shared,   answer->limit_barriers,      answer->limit_tensor_memory,
                               answer->limit_scalar_registers, answer->limit_launch};
    uint32_t bits = 0;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        bits |= (uint32_t)(limits[i] < blocks) << i;
    return bits;
}

gpuperf_budget gpuperf_priv_budget(const struct query *query, uint32_t blocks)
{
    const struct sm *sm = &query->device->sm;
    struct demand demand = query->demand;
    demand.registers = 1;
    demand.shared_bytes = 0;
    gpuperf_occupancy leanest = gpuperf_priv_evaluate(sm, &demand);
    gpuperf_budget budget = {.blocks = blocks, .obstacles = limits_below(&leanest, blocks)};
    if (budget.obstacles)
        return budget;

    uint32_t usable = fact_u32(query->device, FACT_THREAD_USABLE_REGISTERS, sm->max_thread_registers);
    budget.max_registers = most_that_keeps(sm, &demand, &demand.registers, usable, blocks);
    budget.max_shared_bytes = most_that_keeps(sm, &demand, &demand.shared_bytes, sm->shared_bytes, blocks);
    budget.max_dynamic_shared_bytes =
        budget.max_shared_bytes - (uint32_t)min_u64(budget.max_shared_bytes, query->kernel->info.static_shared_bytes);

    demand.registers = budget.max_registers + 1;
    demand.shared_bytes = min_u32(query->demand.shared_bytes, budget.max_shared_bytes);
    budget.blocks_past_registers = demand.registers > usable ? 0 : gpuperf_priv_evaluate(sm, &demand).blocks_per_sm;
    demand.registers = min_u32(query->demand.registers, budget.max_registers);
    demand.shared_bytes = budget.max_shared_bytes + 1;
    budget.blocks_past_shared = gpuperf_priv_evaluate(sm, &demand).blocks_per_sm;
    return budget;
}

gpuperf_status gpuperf_occupancy_budget(const gpuperf_device *device, const gpuperf_kernel *kernel,
                                        const gpuperf_launch *launch, uint32_t blocks, gpuperf_budget *budget,
                                        gpuperf_error *error)
{
    struct query query;
    TRY(gpuperf_priv_query_answer(&query, device, kernel, launch, error));
    gpuperf_budget out = gpuperf_priv_budget(&query, blocks ? blocks : max_u32(query.answer.blocks_per_sm, 1));
    return WRITE_STRUCT(budget, out);
}
