/* Shared memory. A request is served in phases of fixed lanes; a phase takes as many passes as its busiest bank has
 * distinct words. */
#include "access/count.h"
#include "base/sized.h"

static enum instruction instruction_of(gpuperf_op op, uint32_t width_bytes)
{
    uint32_t words = (width_bytes + BANK_BYTES - 1) / BANK_BYTES;
    switch (op) {
    case GPUPERF_OP_LOAD:
        return words <= 4 ? INSTRUCTION_LOAD_4 + words - 1 : INSTRUCTION_COUNT;
    case GPUPERF_OP_STORE:
        return words <= 4 ? INSTRUCTION_STORE_4 + words - 1 : INSTRUCTION_COUNT;
    case GPUPERF_OP_ATOMIC:
        return INSTRUCTION_ATOMIC_4 + log2_floor(words);
    case GPUPERF_OP_CP_ASYNC_CA:
        return INSTRUCTION_COPY_CA_4 + log2_floor(words);
    case GPUPERF_OP_CP_ASYNC_CG:
        return INSTRUCTION_COPY_CG_16;
    default:
        return op <= GPUPERF_OP_LDMATRIX_X4 ? INSTRUCTION_LDMATRIX : INSTRUCTION_STMATRIX;
    }
}

gpuperf_status gpuperf_priv_bank_plan(const gpuperf_device *device, gpuperf_op op, uint32_t width_bytes,
                                      uint32_t warp_size, struct bank_plan *plan, gpuperf_error *error)
{
    REQUIRE(device);
    enum instruction instruction = instruction_of(op, width_bytes);
    if (instruction == INSTRUCTION_COUNT || !device->bank_rules[instruction].banks) {
        if (!device->bank_rules[INSTRUCTION_LOAD_4].banks)
            return fail_missing(device, FACT_RULE_BANKS + INSTRUCTION_LOAD_4, error);
        return FAIL(error, GPUPERF_ERROR_UNSUPPORTED, "%s has no shared-memory %s of %" PRIu32 " bytes", device->id,
                    op_of(op)->name, width_bytes);
    }
    plan->rule = &device->bank_rules[instruction];
    plan->caveats = plan->rule->caveats | (op == GPUPERF_OP_LDMATRIX_X1 ? GPUPERF_CAVEAT_ASSUMED : 0);
    plan->cpu = device->cpu;
    TRY(gpuperf_priv_warp_size(device, warp_size, &plan->warp_size, &plan->caveats, error));
    plan->lanes = min_u32(plan->warp_size, op_of(op)->lanes);
    plan->unit_shift = alignment_shift(max_u32(width_bytes, BANK_BYTES));
    plan->slot_mask = ((uint32_t)plan->rule->banks * BANK_BYTES >> plan->unit_shift) - 1;
    plan->forbidden = forbidden_bits(width_bytes, SHARED_ADDRESS_BITS);
    return GPUPERF_OK;
}

uint32_t gpuperf_priv_phase_lanes(const struct bank_plan *plan, const uint64_t *addresses)
{
    const struct bank_rule *rule = plan->rule;
    for (size_t i = 0; i < rule->merge_count; i++) {
        bool is_paired = true;
        for (uint32_t lane = 0; lane < plan->lanes && is_paired; lane++) {
            uint64_t own = addresses[lane], partner = addresses[lane ^ rule->merge[i]];
            is_paired = own == partner || own == GPUPERF_INACTIVE || partner == GPUPERF_INACTIVE;
        }
        if (is_paired)
            return min_u32(2U * rule->phase_lanes, plan->warp_size);
    }
    return rule->phase_lanes;
}

/* The passes of the lanes `order[0..count)`. `deciding` says which are active. */
static uint32_t passes_of(const struct bank_plan *plan, const uint8_t *order, uint32_t count, const uint64_t *deciding,
                          const uint64_t *addresses)
{
    uint64_t lanes_in_slot[MAX_BANKS]; /* one lane for each distinct unit */
    uint8_t depth[MAX_BANKS] = {0};
    uint32_t passes = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t lane = order[i];
        if (lane >= plan->lanes || deciding[lane] == GPUPERF_INACTIVE || addresses[lane] == GPUPERF_INACTIVE)
            continue;
        uint64_t unit = addresses[lane] >> plan->unit_shift;
        uint64_t slot = unit & plan->slot_mask;
        uint64_t earlier = depth[slot] ? lanes_in_slot[slot] : 0;
        uint64_t rest = plan->rule->serial ? 0 : earlier;
        while (rest && addresses[lowest_bit_index(rest)] >> plan->unit_shift != unit)
            rest &= rest - 1;
        if (!rest) {
            lanes_in_slot[slot] = earlier | UINT64_C(1) << lane;
            passes = max_u32(passes, ++depth[slot]);
        }
    }
    return passes;
}

static bool has_forbidden_bits(const uint64_t *addresses, uint32_t lanes, uint64_t forbidden)
{
    uint64_t bits = 0;
    for (uint32_t lane = 0; lane < lanes; lane++)
        bits |= addresses[lane] == GPUPERF_INACTIVE ? 0 : addresses[lane];
    return bits & forbidden;
}

struct bank_cost gpuperf_priv_bank_cost(const struct bank_plan *plan, const uint64_t *addresses,
                                        const uint64_t *sources)
{
    const struct bank_rule *rule = plan->rule;
    struct bank_cost cost = {0};
    sources = rule->source ? sources : NULL;
#ifdef HAVE_X86_VECTORS
    if (plan->cpu != CPU_PORTABLE && !sources && gpuperf_priv_bank_cost_avx2(plan, addresses, &cost))
        return cost;
#endif
    uint32_t phase_lanes = gpuperf_priv_phase_lanes(plan, addresses);
    uint32_t wavefronts = 0, phases = 0, ways = 0;
    for (uint32_t first = 0; first < plan->warp_size; first += phase_lanes) {
        uint32_t passes = passes_of(plan, rule->order + first, phase_lanes, addresses, addresses);
        if (sources)
            passes = max_u32(passes, passes_of(plan, rule->order + first, phase_lanes, addresses, sources));
        ways = max_u32(ways, passes);
        passes = max_u32(passes, rule->idle_phases_count);
        wavefronts += passes;
        phases += passes > 0;
    }
    if (ways)
        cost =
            (struct bank_cost){wavefronts, phases, ways, has_forbidden_bits(addresses, plan->lanes, plan->forbidden)};
    return cost;
}

static void add_request(gpuperf_banks *out, struct bank_cost cost, uint64_t request)
{
    if (cost.ideal &&
        (!out->requests || cost.wavefronts - cost.ideal > out->worst_wavefronts - out->worst_ideal_wavefronts)) {
        out->worst_request = request;
        out->worst_wavefronts = cost.wavefronts;
        out->worst_ideal_wavefronts = cost.ideal;
        out->worst_ways = cost.ways;
    }
    out->requests += cost.ideal > 0;
    out->wavefronts += cost.wavefronts;
    out->ideal_wavefronts += cost.ideal;
}

gpuperf_status gpuperf_priv_sum_banks(const struct bank_plan *plan, const gpuperf_lanes *lanes, gpuperf_banks *out,
                                      uint32_t *per_request, gpuperf_error *error)
{
    *out = (gpuperf_banks){.caveats = plan->caveats, .banks = plan->rule->banks};
    uint64_t spare[MAX_LANES], spare_sources[MAX_LANES];
    uint64_t request = 0;
    for (uint64_t start = 0; start < lanes->threads * lanes->iterations; start += lanes->threads) {
        for (uint64_t first = 0; first < lanes->threads; first += plan->warp_size, request++) {
            uint64_t given = lanes->threads - first;
            const uint64_t *sources = lanes->source_addresses ? lanes->source_addresses + start + first : NULL;
            struct bank_cost cost = gpuperf_priv_bank_cost(
                plan, whole_request(lanes->addresses + start + first, given, plan->warp_size, spare),
                whole_request(sources, given, plan->warp_size, spare_sources));
            if (UNLIKELY(cost.is_invalid))
                TRY(gpuperf_priv_addresses_check(lanes, lanes->addresses, SHARED_ADDRESS_BITS, error));
            add_request(out, cost, request);
            if (per_request)
                per_request[request] = cost.wavefronts;
        }
    }
    out->conflicts = out->wavefronts - out->ideal_wavefronts;
    return GPUPERF_OK;
}

gpuperf_status gpuperf_lanes_banks(const gpuperf_device *device, const gpuperf_lanes *lanes, gpuperf_banks *banks,
                                   uint32_t *per_request, gpuperf_error *error)
{
    gpuperf_lanes in;
    gpuperf_banks out;
    struct bank_plan plan;
    TRY(READ_STRUCT(in, lanes));
    TRY(gpuperf_priv_lanes_check(&in, error));
    TRY(gpuperf_priv_bank_plan(device, in.op, in.width_bytes, in.warp_size, &plan, error));
    if (in.source_addresses)
        TRY(gpuperf_priv_addresses_check(&in, in.source_addresses, GLOBAL_ADDRESS_BITS, error));
    TRY(gpuperf_priv_sum_banks(&plan, &in, &out, per_request, error));
    return WRITE_STRUCT(banks, out);
}
