/* The body of both vector paths. The including file defines NAMED, TARGET, LANES and the operations.
 *
 * It works in floats, which have a fast vector division. For integers below 2^22, floor(a / b) is exact in floats, and
 * so is rounding up to a unit through its reciprocal, with half a step as margin. */

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t integers __attribute__((vector_size(4 * LANES)));

#define VECTOR TARGET static ALWAYS_INLINE

/* The limits, as floats that the compiler knows no store to change. */
struct limits {
    float warps_per_thread, threads_bias;
    float units_per_register, registers_bias, subcore_register_units, subcores;
    float units_per_shared_byte, shared_bias, shared_units;
    float max_warps, max_blocks, max_registers, max_shared_bytes;
    float warp_multiple, block_register_units; /* the latter is 0 where the sub-cores' own limit implies it */
};

VECTOR float real(uint32_t value)
{
    return (float)(int64_t)value;
}

VECTOR floats all(float value)
{
    return value - (floats){0};
}

VECTOR struct limits limits_of(const struct sm *sm, const struct demand *demand, uint32_t max_blocks)
{
    float warps_per_thread = 0x1p-6F * real(64 >> sm->warp_shift);
    bool is_implied = sm->max_block_registers >= sm->registers && sm->warp_multiple == sm->subcores;
    return (struct limits){
        .warps_per_thread = warps_per_thread,
        .threads_bias = real(sm->warp_size - 1),
        .units_per_register = sm->units_per_register,
        .registers_bias = (real(sm->register_unit) - 0.5F) * warps_per_thread,
        .subcore_register_units = real(sm->subcore_register_units),
        .subcores = real(sm->subcores),
        .units_per_shared_byte = sm->units_per_shared_byte,
        .shared_bias = real(sm->shared_padding_bytes) + 0.5F,
        .shared_units = real(sm->shared_units),
        .max_warps = real(min_u32(sm->max_warps, demand->scalar_warps)),
        .max_blocks = real(min_u32(min_u32(sm->max_blocks, demand->tensor_blocks), max_blocks)),
        .max_registers = real(sm->max_thread_registers),
        .max_shared_bytes = real(demand->block_shared_limit_bytes),
        .warp_multiple = real(sm->warp_multiple),
        .block_register_units = is_implied ? 0 : real(sm->max_block_registers / sm->register_unit) + 0.5F,
    };
}

/* A divisor of 0 gives more than any limit, without raising a floating-point exception in the caller's process. */
VECTOR floats ratio(floats dividend, floats divisor)
{
    return dividend / MAX(divisor, all(0x1p-20F));
}

VECTOR floats warps_in(const struct limits *limits, floats threads)
{
    return FLOOR((threads + limits->threads_bias) * limits->warps_per_thread);
}

/* Resident blocks before they are rounded down. `excess` is above 0 where some other limit refuses the block. */
VECTOR floats blocks_of(const struct limits *limits, floats warps, floats registers, floats shared_bytes, floats excess)
{
    floats register_units = FLOOR((registers + limits->registers_bias) * limits->units_per_register);
    floats shared_units = FLOOR((shared_bytes + limits->shared_bias) * limits->units_per_shared_byte);
    floats warps_per_subcore = FLOOR(ratio(all(limits->subcore_register_units), register_units));
    floats warps_per_sm = MIN(all(limits->max_warps), warps_per_subcore * limits->subcores);
    floats blocks =
        MIN(MIN(all(limits->max_blocks), ratio(warps_per_sm, warps)), ratio(all(limits->shared_units), shared_units));

    excess = MAX(excess, MAX(registers - limits->max_registers, shared_bytes - limits->max_shared_bytes));
    if (limits->block_register_units > 0) {
        floats charged_warps =
            FLOOR((warps + (limits->warp_multiple - 0.5F)) * (1 / limits->warp_multiple)) * limits->warp_multiple;
        excess = MAX(excess, charged_warps * register_units - limits->block_register_units);
    }
    return (floats)((integers)blocks & (excess <= 0));
}

VECTOR floats read_column(const int32_t *column, size_t row, float fallback, integers *signs)
{
    if (!column)
        return all(fallback);
    integers values;
    memcpy(&values, column + row, sizeof values);
    *signs |= values;
    return __builtin_convertvector(values, floats);
}

VECTOR void write_column(int32_t *column, size_t row, floats values)
{
    integers whole = __builtin_convertvector(values, integers);
    memcpy(column + row, &whole, sizeof whole);
}

VECTOR size_t run_columns(const struct sm *sm, const struct demand *demand, float static_bytes, float dynamic_bytes,
                          const gpuperf_candidates columns)
{
    const struct limits limits =
        limits_of(sm, demand, columns.barriers ? GPUPERF_UNLIMITED : blocks_by_barriers(sm, demand));
    const float most_threads = real(min_u32(sm->max_block_threads, demand->most_threads));
    const float fewest_threads = real(demand->fewest_threads), given_threads = real(demand->threads);
    const float given_registers = real(demand->registers);
    const float sm_barriers = real(sm->barriers ? sm->barriers : 1U << 22), max_barriers = real(sm->max_block_barriers);

    integers signs = {0};
    floats least_threads = all(1);
    size_t row = 0;
    for (; row + LANES <= columns.count; row += LANES) {
        floats threads = read_column(columns.threads, row, given_threads, &signs);
        floats warps = warps_in(&limits, threads);
        floats blocks = blocks_of(&limits, warps, read_column(columns.registers, row, given_registers, &signs),
                                  read_column(columns.static_shared_bytes, row, static_bytes, &signs) +
                                      read_column(columns.dynamic_shared_bytes, row, dynamic_bytes, &signs),
                                  MAX(threads - most_threads, fewest_threads - threads));
        if (columns.barriers) {
            floats barriers = read_column(columns.barriers, row, 0, &signs);
            blocks = (floats)((integers)MIN(blocks, ratio(all(sm_barriers), barriers)) & (barriers <= max_barriers));
        }
        least_threads = MIN(least_threads, threads);
        write_column(columns.blocks_per_sm, row, blocks);
        if (columns.warps_per_sm)
            write_column(columns.warps_per_sm, row, FLOOR(blocks) * warps);
    }
    for (int lane = 0; lane < LANES; lane++)
        row = signs[lane] < 0 || least_threads[lane] < 1 ? 0 : row;
    return row;
}

TARGET size_t NAMED(columns)(const struct sm *sm, const struct demand *demand, int32_t static_bytes,
                             int32_t dynamic_bytes, const gpuperf_candidates *columns)
{
    /* The usual three columns get a loop of their own, without the tests for the others. */
    if (columns->threads && columns->registers && columns->dynamic_shared_bytes && !columns->static_shared_bytes &&
        !columns->barriers && !columns->warps_per_sm)
        return run_columns(sm, demand, (float)static_bytes, 0,
                           (gpuperf_candidates){.count = columns->count,
                                                .threads = columns->threads,
                                                .registers = columns->registers,
                                                .dynamic_shared_bytes = columns->dynamic_shared_bytes,
                                                .blocks_per_sm = columns->blocks_per_sm});
    return run_columns(sm, demand, (float)static_bytes, (float)dynamic_bytes, *columns);
}

TARGET uint32_t NAMED(block_size)(const struct sm *sm, const struct demand *demand, uint32_t bytes_per_thread)
{
    static const float STEPS[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
    const struct limits limits = limits_of(sm, demand, blocks_by_barriers(sm, demand));
    floats warps, best = {0};
    memcpy(&warps, STEPS, sizeof warps);
    for (uint32_t done = 0; done < warps_of(demand); done += LANES, warps += LANES) {
        floats threads = MIN(warps * real(sm->warp_size), all(real(demand->threads)));
        floats blocks =
            blocks_of(&limits, warps, all(real(demand->registers)),
                      real(demand->shared_bytes) + threads * real(bytes_per_thread), warps - real(warps_of(demand)));
        /* Resident threads are at most 2^16, which leaves room below them for the warps that break a tie. */
        best = MAX(best, FLOOR(blocks) * threads * MAX_BLOCK_WARPS + (warps - 1));
    }
    uint32_t score = (uint32_t)LARGEST(best);
    return score < MAX_BLOCK_WARPS ? 0 : min_u32((score % MAX_BLOCK_WARPS + 1) << sm->warp_shift, demand->threads);
}
