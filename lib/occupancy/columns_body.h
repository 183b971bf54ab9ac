/* The body of both vector paths. The including file defines FUNCTION, TARGET, LANES and the operations.
 *
 * It works in floats, which have a fast vector division. For integers below 2^23, floor(a / b) is exact in floats, and
 * so is rounding up to a unit through its reciprocal, with half a step as margin. */

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t integers __attribute__((vector_size(4 * LANES)));

TARGET static ALWAYS_INLINE floats all(uint32_t value)
{
    return (floats){0} + (float)value;
}

TARGET static ALWAYS_INLINE floats round_up_to(floats value, uint32_t unit)
{
    return FLOOR((value + ((float)unit - 0.5F)) * (1.0F / (float)unit)) * (float)unit;
}

/* A divisor of 0 gives more than any limit, without raising a floating-point exception in the caller's process. */
TARGET static ALWAYS_INLINE floats quotient(floats dividend, floats divisor)
{
    return FLOOR(dividend / MAX(divisor, (floats){0} + 0x1p-20F));
}

TARGET static ALWAYS_INLINE floats read_column(const int32_t *column, size_t row, floats fallback, integers *signs)
{
    if (!column)
        return fallback;
    integers values;
    memcpy(&values, column + row, sizeof values);
    *signs |= values;
    return __builtin_convertvector(values, floats);
}

TARGET static ALWAYS_INLINE void write_column(int32_t *column, size_t row, floats values)
{
    integers whole = __builtin_convertvector(values, integers);
    memcpy(column + row, &whole, sizeof whole);
}

TARGET size_t FUNCTION(const struct sm *limits, const struct demand *given, int32_t static_bytes, int32_t dynamic_bytes,
                       const gpuperf_candidates *candidates)
{
    /* Copies, so that the compiler knows that no store changes them. */
    const gpuperf_candidates columns = *candidates;
    const struct demand demand = *given;
    const uint32_t warp_size = limits->warp_size, register_unit = limits->register_unit;
    const uint32_t warp_multiple = limits->warp_multiple, shared_unit = limits->shared_unit_bytes;
    const floats most_threads = all(min_u32(limits->max_block_threads, demand.most_threads));
    const floats max_registers = all(limits->max_thread_registers), block_registers = all(limits->max_block_registers);
    const floats subcores = all(limits->subcores), subcore_registers = all(limits->registers / limits->subcores);
    const floats max_warps = all(min_u32(limits->max_warps, demand.scalar_warps));
    const floats reserved = all(limits->reserved_shared_bytes), sm_shared = all(limits->shared_bytes);
    const floats sm_barriers = all(limits->barriers ? limits->barriers : 1U << 22);
    const floats max_barriers = all(limits->max_block_barriers);
    const floats max_blocks = all(min_u32(min_u32(limits->max_blocks, demand.tensor_blocks),
                                          columns.barriers ? GPUPERF_UNLIMITED : blocks_by_barriers(limits, &demand)));

    integers signs = {0};
    size_t row = 0;
    for (; row + LANES <= columns.count; row += LANES) {
        floats threads = read_column(columns.threads, row, all(demand.threads), &signs);
        floats registers = read_column(columns.registers, row, all(demand.registers), &signs);
        floats shared = read_column(columns.static_shared_bytes, row, all((uint32_t)static_bytes), &signs) +
                        read_column(columns.dynamic_shared_bytes, row, all((uint32_t)dynamic_bytes), &signs);
        signs |= (integers)(threads - 0.5F);

        floats warps = FLOOR((threads + (float)(warp_size - 1)) * (1.0F / (float)warp_size));
        floats per_warp = round_up_to(registers * (float)warp_size, register_unit);
        floats warps_per_sm = MIN(max_warps, quotient(subcore_registers, per_warp) * subcores);
        floats blocks = MIN(max_blocks, quotient(warps_per_sm, warps));
        blocks = MIN(blocks, quotient(sm_shared, round_up_to(shared + reserved, shared_unit)));
        /* The most that any of the block's own limits is exceeded by. */
        floats excess = MAX(MAX(threads - most_threads, all(demand.fewest_threads) - threads),
                            MAX(registers - max_registers, shared - all(demand.block_shared_limit_bytes)));
        excess = MAX(excess, round_up_to(warps, warp_multiple) * per_warp - block_registers);
        if (columns.barriers) {
            floats barriers = read_column(columns.barriers, row, threads, &signs);
            blocks = MIN(blocks, quotient(sm_barriers, barriers));
            excess = MAX(excess, barriers - max_barriers);
        }
        blocks = (floats)((integers)blocks & (excess <= 0));

        write_column(columns.blocks_per_sm, row, blocks);
        if (columns.warps_per_sm)
            write_column(columns.warps_per_sm, row, blocks * warps);
    }
    int32_t any = 0;
    for (int lane = 0; lane < LANES; lane++)
        any |= signs[lane];
    return any < 0 ? 0 : row;
}
