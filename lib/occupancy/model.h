/* The occupancy model: one small function per limit. It is inline and free of branches, since autotuners feed it
 * inputs that no branch predictor can learn. */
#ifndef GPUPERF_LIB_OCCUPANCY_MODEL_H
#define GPUPERF_LIB_OCCUPANCY_MODEL_H

#include "base/arithmetic.h"
#include "device/device.h"
#include "kernel/kernel.h"

#include <gpuperf/occupancy.h>

/* More than any device has, so a larger request can be cut to it and still not fit. */
enum { SHARED_CEILING = 1 << 22 };

/* What one block asks of an SM. */
struct demand {
    uint32_t threads;
    uint32_t registers;    /* per thread, accumulators included */
    uint32_t shared_bytes; /* at most SHARED_CEILING */
    uint32_t barriers;
    uint32_t fewest_threads; /* the kernel's launch bounds */
    uint32_t most_threads;
    uint32_t warp_shift;
    uint32_t block_shared_limit_bytes;
    uint32_t carveout_bytes; /* 0 unless `has_carveout` */
    uint32_t scalar_warps;   /* the warps that scalar registers allow */
    uint32_t tensor_blocks;  /* the blocks that tensor memory allows */
    uint32_t block_multiple; /* where a block stays inside one part of the SM, the number of parts */
    bool has_carveout;
    bool refused; /* by its target or its cluster shape */
};

static ALWAYS_INLINE uint32_t keep_if(bool condition, uint32_t value)
{
    return value & (0U - condition);
}

static ALWAYS_INLINE uint32_t warps_of(const struct demand *demand)
{
    return (uint32_t)min_u64((((uint64_t)demand->threads - 1) >> demand->warp_shift) + 1, MAX_BLOCK_WARPS);
}

/* Exact while `warps_per_sm` is below 2^25, which the range of the facts ensures. */
static ALWAYS_INLINE uint32_t whole_blocks(const struct sm *sm, uint32_t warps_per_sm, uint32_t warps_per_block)
{
    uint32_t blocks = (uint32_t)(warps_per_sm * sm->warp_reciprocal[warps_per_block] >> 32);
    return blocks | keep_if(warps_per_sm == GPUPERF_UNLIMITED, GPUPERF_UNLIMITED);
}

static ALWAYS_INLINE uint32_t blocks_by_warps(const struct sm *sm, const struct demand *demand)
{
    uint32_t blocks = (uint32_t)(sm->max_warps * sm->warp_reciprocal[warps_of(demand)] >> 32);
    return keep_if(demand->threads <= sm->max_block_threads, blocks);
}

/* A warp of twice the device's width takes two registers of each lane for one of a thread. */
static ALWAYS_INLINE struct register_row register_row_of(const struct sm *sm, const struct demand *demand)
{
    uint32_t per_lane = demand->registers << (demand->warp_shift - sm->warp_shift);
    return sm->by_registers[demand->registers <= sm->max_thread_registers ? per_lane : MAX_LANE_REGISTERS + 1];
}

static ALWAYS_INLINE uint32_t blocks_by_registers(const struct sm *sm, const struct demand *demand)
{
    struct register_row row = register_row_of(sm, demand);
    return keep_if(warps_of(demand) <= row.warps_per_block, whole_blocks(sm, row.warps_per_sm, warps_of(demand)));
}

static ALWAYS_INLINE uint32_t allocated_shared_bytes(const struct sm *sm, uint32_t requested_bytes)
{
    uint64_t padded = requested_bytes + sm->reserved_shared_bytes + sm->shared_unit_bytes - 1;
    return (uint32_t)(padded * sm->shared_unit_reciprocal >> 40) * sm->shared_unit_bytes;
}

/* The driver rounds a preference up to a step, and takes a higher step if one block needs it. */
static ALWAYS_INLINE uint32_t carveout_in_force(const struct sm *sm, const struct demand *demand, uint32_t block_bytes)
{
    if (!demand->has_carveout)
        return sm->shared_bytes;
    size_t step = 0;
    while (step + 1 < sm->carveout_count && sm->carveout_bytes[step] < max_u32(demand->carveout_bytes, block_bytes))
        step++;
    return sm->carveout_bytes[step];
}

static ALWAYS_INLINE uint32_t blocks_by_shared(const struct sm *sm, const struct demand *demand)
{
    uint32_t block_bytes = allocated_shared_bytes(sm, demand->shared_bytes);
    uint32_t blocks = carveout_in_force(sm, demand, block_bytes) / max_u32(block_bytes, 1);
    return keep_if(demand->shared_bytes <= demand->block_shared_limit_bytes,
                   blocks | keep_if(block_bytes == 0, GPUPERF_UNLIMITED));
}

static ALWAYS_INLINE uint32_t blocks_by_barriers(const struct sm *sm, const struct demand *demand)
{
    return sm->blocks_by_barriers[min_u32(demand->barriers, MAX_BARRIERS + 1)];
}

static ALWAYS_INLINE uint32_t blocks_by_launch(const struct demand *demand)
{
    bool in_bounds = (demand->threads >= demand->fewest_threads) & (demand->threads <= demand->most_threads);
    return keep_if(in_bounds & !demand->refused, GPUPERF_UNLIMITED);
}

static ALWAYS_INLINE uint32_t per_part(uint32_t blocks, const struct demand *demand)
{
    return demand->block_multiple == 1 || blocks == GPUPERF_UNLIMITED ? blocks : blocks - blocks % demand->block_multiple;
}

/* Fills all but `size` and `caveats`. `demand->threads` must not be 0. */
static ALWAYS_INLINE void evaluate(const struct sm *sm, const struct demand *demand, gpuperf_occupancy *restrict out)
{
    uint32_t by_warps = per_part(blocks_by_warps(sm, demand), demand);
    uint32_t by_registers = per_part(blocks_by_registers(sm, demand), demand);
    uint32_t by_shared = per_part(blocks_by_shared(sm, demand), demand);
    uint32_t by_barriers = blocks_by_barriers(sm, demand);
    uint32_t by_scalars = per_part(whole_blocks(sm, demand->scalar_warps, warps_of(demand)), demand);
    uint32_t by_launch = blocks_by_launch(demand);
    uint32_t blocks = min_u32(min_u32(min_u32(by_warps, sm->max_blocks), min_u32(by_barriers, by_registers)),
                              min_u32(min_u32(by_scalars, demand->tensor_blocks), by_shared)) & by_launch;

    out->blocks_per_sm = blocks;
    out->warps_per_sm = blocks * warps_of(demand);
    out->limiters = keep_if(by_warps == blocks, GPUPERF_LIMITER_WARPS) |
                    keep_if(sm->max_blocks == blocks, GPUPERF_LIMITER_BLOCKS) |
                    keep_if(by_registers == blocks, GPUPERF_LIMITER_REGISTERS) |
                    keep_if(by_shared == blocks, GPUPERF_LIMITER_SHARED) |
                    keep_if(by_barriers == blocks, GPUPERF_LIMITER_BARRIERS) |
                    keep_if(demand->tensor_blocks != GPUPERF_UNLIMITED && demand->tensor_blocks == blocks, GPUPERF_LIMITER_TENSOR_MEMORY) |
                    keep_if(by_scalars != GPUPERF_UNLIMITED && by_scalars == blocks, GPUPERF_LIMITER_SCALAR_REGISTERS) |
                    (~by_launch & GPUPERF_LIMITER_LAUNCH);
    out->limit_warps = by_warps;
    out->limit_blocks = sm->max_blocks;
    out->limit_registers = by_registers;
    out->limit_shared = by_shared;
    out->limit_barriers = by_barriers;
    out->limit_tensor_memory = demand->tensor_blocks;
    out->limit_scalar_registers = by_scalars;
    out->limit_launch = by_launch;
    out->shared_bytes_per_block = allocated_shared_bytes(sm, demand->shared_bytes);
    out->shared_bytes_per_sm = carveout_in_force(sm, demand, out->shared_bytes_per_block);
    out->needs_opt_in = (demand->shared_bytes > sm->max_block_shared_bytes) &
                        (demand->shared_bytes <= sm->max_block_shared_opt_in_bytes);
    out->occupancy = (double)(int32_t)out->warps_per_sm / (int32_t)sm->max_warps;
}

/* The demand of a block that asks for nothing unusual. */
static ALWAYS_INLINE struct demand plain_demand(const struct sm *sm, uint32_t threads, uint32_t registers,
                                                uint64_t shared_bytes)
{
    return (struct demand){
        .threads = threads,
        .registers = registers,
        .shared_bytes = (uint32_t)min_u64(shared_bytes, SHARED_CEILING),
        .barriers = 1,
        .most_threads = UINT32_MAX,
        .warp_shift = sm->warp_shift,
        .block_shared_limit_bytes = sm->max_block_shared_opt_in_bytes,
        .scalar_warps = GPUPERF_UNLIMITED,
        .tensor_blocks = GPUPERF_UNLIMITED,
        .block_multiple = 1,
    };
}

static inline uint64_t dynamic_shared_bytes(const gpuperf_launch *launch, uint32_t threads)
{
    return add_saturating(launch->dynamic_shared_bytes, (uint64_t)launch->dynamic_shared_bytes_per_thread * threads);
}

static inline uint32_t cluster_blocks_of(const gpuperf_kernel *kernel, const gpuperf_launch *launch)
{
    return max_u32(launch->cluster_blocks ? launch->cluster_blocks : kernel->info.cluster_blocks, 1);
}

/* A checked question, and its answer. */
struct query {
    const gpuperf_device *device;
    const gpuperf_kernel *kernel;
    gpuperf_launch launch;
    struct demand demand;
    gpuperf_occupancy answer;
};

/* Checks the arguments and works out the demand. `launch` may be NULL, and its threads 0. */
gpuperf_status gpuperf_priv_query_start(struct query *query, const gpuperf_device *device, const gpuperf_kernel *kernel,
                                        const gpuperf_launch *launch, gpuperf_error *error);
/* As above, but needs a block size, and gives the answer too. */
gpuperf_status gpuperf_priv_query_answer(struct query *query, const gpuperf_device *device,
                                         const gpuperf_kernel *kernel, const gpuperf_launch *launch,
                                         gpuperf_error *error);

/* evaluate(), out of line. */
gpuperf_occupancy gpuperf_priv_evaluate(const struct sm *sm, const struct demand *demand);

/* Registers per thread with the accumulators placed after them; more than any device has if they cannot be. */
uint32_t gpuperf_priv_total_registers(const gpuperf_device *device, uint32_t registers, uint32_t accumulators);

struct advice_list;
/* Lists what refuses this launch whatever its block size: target, warp size and cluster shape. */
void gpuperf_priv_list_refusals(const struct query *query, struct advice_list *list);

gpuperf_budget gpuperf_priv_budget(const struct query *query, uint32_t blocks);
gpuperf_block_size gpuperf_priv_best_block_size(const struct query *query, uint32_t most_threads,
                                                gpuperf_shared_for_threads *shared, void *context);
gpuperf_waves gpuperf_priv_waves(const struct query *query);

/* gpuperf_occupancy_many() with the instructions of `level`. */
gpuperf_status gpuperf_priv_occupancy_many(const struct query *query, const gpuperf_candidates *columns,
                                           enum cpu_level level, gpuperf_error *error);

#endif
