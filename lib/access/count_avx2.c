/* The cost of a request with AVX2. Both counts sort the lanes in registers, with a bitonic network, and then compare
 * neighbours; neither has a branch that depends on the addresses. */
#include "access/count.h"

#ifdef HAVE_X86_VECTORS
#include <immintrin.h>

#define VECTOR TARGET_AVX2 static ALWAYS_INLINE

/* 32 lanes of 32 bits. An inactive lane is all ones, so it sorts last. */
struct warp {
    __m256i part[4];
};

/* Compares each element with its partner; those in `upper` keep the larger. */
#define EXCHANGE(values, partners, upper)                                                                              \
    _mm256_blend_epi32(_mm256_min_epu32(values, partners), _mm256_max_epu32(values, partners), upper)

VECTOR __m256i reversed(__m256i values)
{
    return _mm256_permutevar8x32_epi32(values, _mm256_setr_epi32(7, 6, 5, 4, 3, 2, 1, 0));
}

VECTOR __m256i finish_4(__m256i values)
{
    values = EXCHANGE(values, _mm256_shuffle_epi32(values, 0x4e), 0xcc);
    return EXCHANGE(values, _mm256_shuffle_epi32(values, 0xb1), 0xaa);
}

/* Sorts 8 values that rise and then fall. */
VECTOR __m256i finish_8(__m256i values)
{
    return finish_4(EXCHANGE(values, _mm256_permute4x64_epi64(values, 0x4e), 0xf0));
}

VECTOR __m256i sort_8(__m256i values)
{
    values = EXCHANGE(values, _mm256_shuffle_epi32(values, 0xb1), 0xaa);
    values = EXCHANGE(values, _mm256_shuffle_epi32(values, 0x1b), 0xcc);
    values = EXCHANGE(values, _mm256_shuffle_epi32(values, 0xb1), 0xaa);
    return finish_4(EXCHANGE(values, reversed(values), 0xf0));
}

VECTOR void order_pair(__m256i *low, __m256i *high, __m256i partner)
{
    *high = _mm256_max_epu32(*low, partner);
    *low = _mm256_min_epu32(*low, partner);
}

/* Sorts each run of `run` lanes: 8, 16 or 32. */
VECTOR struct warp sort_runs(struct warp warp, uint32_t run)
{
    __m256i a = sort_8(warp.part[0]), b = sort_8(warp.part[1]), c = sort_8(warp.part[2]), d = sort_8(warp.part[3]);
    if (run >= 16) {
        order_pair(&a, &b, reversed(b));
        order_pair(&c, &d, reversed(d));
        a = finish_8(a), b = finish_8(b), c = finish_8(c), d = finish_8(d);
    }
    if (run >= 32) {
        __m256i before_last = reversed(c);
        order_pair(&a, &c, reversed(d));
        order_pair(&b, &d, before_last);
        order_pair(&a, &b, b);
        order_pair(&c, &d, d);
        a = finish_8(a), b = finish_8(b), c = finish_8(c), d = finish_8(d);
    }
    return (struct warp){{a, b, c, d}};
}

/* Splits 8 addresses into their halves, in lane order. */
VECTOR void load_8(const uint64_t *addresses, __m256i *low, __m256i *high)
{
    __m256 first =
        _mm256_loadu2_m128((const float *)(const void *)(addresses + 4), (const float *)(const void *)addresses);
    __m256 second =
        _mm256_loadu2_m128((const float *)(const void *)(addresses + 6), (const float *)(const void *)(addresses + 2));
    *low = _mm256_castps_si256(_mm256_shuffle_ps(first, second, 0x88));
    *high = _mm256_castps_si256(_mm256_shuffle_ps(first, second, 0xdd));
}

VECTOR __m256i is_all_ones(__m256i values)
{
    return _mm256_cmpeq_epi32(values, _mm256_set1_epi32(-1));
}

/* One bit for each of 32 comparison results. */
VECTOR uint32_t bits_of(__m256i a, __m256i b, __m256i c, __m256i d)
{
    __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
    return (uint32_t)_mm256_movemask_epi8(
        _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

/* Each lane XOR the one before it. Lane 0 gets an arbitrary value. */
VECTOR struct warp changes_of(struct warp warp)
{
    const __m256i rotation = _mm256_setr_epi32(7, 0, 1, 2, 3, 4, 5, 6);
    __m256i before = _mm256_setzero_si256();
    for (int i = 0; i < 4; i++) {
        __m256i rotated = _mm256_permutevar8x32_epi32(warp.part[i], rotation);
        warp.part[i] = _mm256_xor_si256(warp.part[i], _mm256_blend_epi32(rotated, before, 1));
        before = rotated;
    }
    return warp;
}

/* The lanes that are 0 from bit `shift` up. */
VECTOR uint32_t zero_above(struct warp warp, uint32_t shift)
{
    __m256i is_zero[4];
    for (int i = 0; i < 4; i++)
        is_zero[i] =
            _mm256_cmpeq_epi32(_mm256_srlv_epi32(warp.part[i], _mm256_set1_epi32((int)shift)), _mm256_setzero_si256());
    return bits_of(is_zero[0], is_zero[1], is_zero[2], is_zero[3]);
}

VECTOR uint32_t active_lanes(struct warp warp)
{
    return ~bits_of(is_all_ones(warp.part[0]), is_all_ones(warp.part[1]), is_all_ones(warp.part[2]),
                    is_all_ones(warp.part[3]));
}

bool TARGET_AVX2 gpuperf_priv_sector_cost_avx2(const struct sector_plan *plan, const uint64_t *addresses,
                                               struct sector_cost *cost)
{
    /* Offsets from 1 GiB below some active lane; a request that reaches past 2 GiB from there is not covered. */
    uint64_t anchor = addresses[0];
    for (uint32_t lane = 1; UNLIKELY(anchor == GPUPERF_INACTIVE) && lane < 32; lane++)
        anchor = addresses[lane];
    if (plan->warp_size > 32 || anchor >> 62)
        return false;
    uint64_t base = (anchor > 1 << 30 ? anchor - (1 << 30) : 0) & ~UINT64_C(4095);
    __m256i bases = _mm256_set1_epi64x((long long)base), seen = _mm256_setzero_si256();
    struct warp warp;
    for (size_t i = 0; i < 4; i++) {
        __m256 halves[2];
        for (size_t half = 0; half < 2; half++) {
            __m256i wide = _mm256_loadu_si256((const __m256i *)(const void *)(addresses + 8 * i + 4 * half));
            __m256i inactive = _mm256_cmpeq_epi64(wide, _mm256_set1_epi64x(-1));
            __m256i offsets = _mm256_sub_epi64(wide, bases);
            seen = _mm256_or_si256(seen, _mm256_andnot_si256(inactive, offsets));
            halves[half] = _mm256_castsi256_ps(_mm256_or_si256(offsets, inactive));
        }
        warp.part[i] = _mm256_castps_si256(_mm256_shuffle_ps(halves[0], halves[1], 0x88));
    }
    if (!_mm256_testz_si256(seen, _mm256_set1_epi64x((long long)(plan->forbidden | UINT64_MAX << 31))))
        return false;

    warp = sort_runs(warp, 32);
    uint32_t active = active_lanes(warp);
    struct warp changes = changes_of(warp);
    *cost = (struct sector_cost){
        .addresses = (uint32_t)_mm_popcnt_u32((~zero_above(changes, 0) | 1) & active),
        .sectors = (uint32_t)_mm_popcnt_u32((~zero_above(changes, plan->sector_shift) | 1) & active),
        .lines = (uint32_t)_mm_popcnt_u32((~zero_above(changes, plan->line_shift) | 1) & active),
    };
    return true;
}

/* Loads the first `lanes` addresses, and adds the bits of the active ones to `seen`: low halves, then high halves. */
VECTOR struct warp load_shared(const uint64_t *addresses, uint32_t lanes, __m256i seen[2])
{
    struct warp warp;
    for (uint32_t i = 0; i < 4; i++) {
        __m256i low, high;
        load_8(addresses + (size_t)8 * i, &low, &high);
        __m256i inactive =
            _mm256_or_si256(is_all_ones(_mm256_and_si256(low, high)), _mm256_set1_epi32(-(8 * i >= lanes)));
        seen[0] = _mm256_or_si256(seen[0], _mm256_andnot_si256(inactive, low));
        seen[1] = _mm256_or_si256(seen[1], _mm256_andnot_si256(inactive, high));
        warp.part[i] = _mm256_or_si256(low, inactive);
    }
    return warp;
}

VECTOR bool pairs_up(struct warp warp, uint32_t distance)
{
    __m256i partners = _mm256_xor_si256(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32((int)distance));
    __m256i clashes = _mm256_setzero_si256();
    for (int i = 0; i < 4; i++) {
        __m256i partner = _mm256_permutevar8x32_epi32(warp.part[i], partners);
        __m256i either_inactive = _mm256_srai_epi32(_mm256_or_si256(warp.part[i], partner), 31);
        clashes =
            _mm256_or_si256(clashes, _mm256_andnot_si256(either_inactive, _mm256_xor_si256(warp.part[i], partner)));
    }
    return _mm256_testz_si256(clashes, clashes);
}

/* The longest run of ones in fewer than `limit` bits, by doubling, or from a table where there are few. */
VECTOR uint32_t longest_run(uint32_t bits, uint32_t limit)
{
#define HAS_RUN(b, n)                                                                                                  \
    (((b) & (b) >> ((n) > 1) & (b) >> 2 * ((n) > 2) & (b) >> 3 * ((n) > 3) & (b) >> 4 * ((n) > 4) &                    \
      (b) >> 5 * ((n) > 5) & (b) >> 6 * ((n) > 6)) != 0)
#define RUN(b)                                                                                                         \
    (HAS_RUN(b, 1) + HAS_RUN(b, 2) + HAS_RUN(b, 3) + HAS_RUN(b, 4) + HAS_RUN(b, 5) + HAS_RUN(b, 6) + HAS_RUN(b, 7))
#define RUNS_4(b) RUN(b), RUN((b) + 1), RUN((b) + 2), RUN((b) + 3)
#define RUNS_32(b)                                                                                                     \
    RUNS_4(b), RUNS_4((b) + 4), RUNS_4((b) + 8), RUNS_4((b) + 12), RUNS_4((b) + 16), RUNS_4((b) + 20),                 \
        RUNS_4((b) + 24), RUNS_4((b) + 28)
    static const uint8_t SHORT_RUNS[128] = {RUNS_32(0), RUNS_32(32), RUNS_32(64), RUNS_32(96)};
    if (limit == 8)
        return SHORT_RUNS[bits >> 1]; /* bit 0, the first of a phase, is never set */
    uint32_t at_least[5] = {bits};
    for (uint32_t step = 1; step < 5; step++)
        at_least[step] = at_least[step - 1] & at_least[step - 1] >> (1U << (step - 1));
    uint32_t starts = UINT32_MAX, length = 0;
    for (uint32_t step = log2_floor(limit); step-- > 0;) {
        uint32_t longer = starts & at_least[step] >> length;
        uint32_t found = 0U - (longer != 0);
        starts = (longer & found) | (starts & ~found);
        length += found & 1U << step;
    }
    return length;
}

/* Sorted by slot and then by unit, a slot's distinct units are a run. */
VECTOR void add_phases(const struct bank_plan *plan, struct warp warp, uint32_t phase_lanes, struct bank_cost *cost)
{
    const __m256i shift = _mm256_set1_epi32((int)plan->unit_shift), slot_mask = _mm256_set1_epi32((int)plan->slot_mask);
    for (int i = 0; i < 4; i++) {
        __m256i units = _mm256_srav_epi32(warp.part[i], shift);
        warp.part[i] =
            _mm256_or_si256(units, _mm256_slli_epi32(_mm256_and_si256(units, slot_mask), SHARED_ADDRESS_BITS));
    }
    warp = sort_runs(warp, phase_lanes);
    struct warp changes = changes_of(warp);
    uint32_t phase = UINT32_MAX >> (32 - phase_lanes), firsts = UINT32_MAX / phase;
    uint32_t distinct = (plan->rule->serial ? UINT32_MAX : ~zero_above(changes, 0) | firsts) & active_lanes(warp);
    uint32_t same_slot = zero_above(changes, SHARED_ADDRESS_BITS) & ~firsts;
    for (uint32_t first = 0; first < 32; first += phase_lanes) {
        uint32_t members = distinct & phase << first;
        uint32_t passes = (members != 0) + longest_run(_pext_u32(same_slot, members), phase_lanes);
        cost->ways = max_u32(cost->ways, passes);
        passes = max_u32(passes, plan->rule->idle_phases_count);
        cost->wavefronts += passes;
        cost->ideal += passes > 0;
    }
}

struct bank_cost TARGET_AVX2 gpuperf_priv_bank_cost_avx2(const struct bank_plan *plan, const uint64_t *addresses)
{
    const struct bank_rule *rule = plan->rule;
    uint32_t phase_lanes = rule->phase_lanes;
    uint64_t ordered[MAX_LANES];
    if (UNLIKELY(!rule->in_order)) {
        for (uint32_t i = 0; i < plan->warp_size; i++)
            ordered[i] = addresses[rule->order[i]];
        addresses = ordered;
    }
    struct bank_cost sum = {0};
    __m256i seen[2] = {_mm256_setzero_si256(), _mm256_setzero_si256()};
    for (uint32_t first = 0; first < plan->warp_size; first += 32) {
        struct warp warp = load_shared(addresses + first, plan->lanes - min_u32(first, plan->lanes), seen);
        bool merges = false;
        for (size_t i = 0; i < rule->merge_count; i++)
            merges |= pairs_up(warp, rule->merge[i]);
        if (phase_lanes << merges == 8)
            add_phases(plan, warp, 8, &sum);
        else if (phase_lanes << merges == 16)
            add_phases(plan, warp, 16, &sum);
        else
            add_phases(plan, warp, 32, &sum);
    }
    sum.is_invalid = !_mm256_testz_si256(seen[0], _mm256_set1_epi32((int)(uint32_t)plan->forbidden)) ||
                     !_mm256_testz_si256(seen[1], seen[1]);
    return sum.ways || sum.is_invalid ? sum : (struct bank_cost){0};
}
#endif
