#include "base/arithmetic.h"
#include "base/sized.h"

#include <gpuperf/kv.h>

static double share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 1;
}

static gpuperf_status count_slots(const uint64_t *lengths, size_t count, uint32_t block_size, gpuperf_kv_slots *out,
                                  gpuperf_error *error)
{
    if (count)
        REQUIRE(lengths);
    if (block_size == 0)
        return FAIL_ARGUMENT(error, "block_size is 0; a block has at least one slot");
    *out = (gpuperf_kv_slots){.block_size = block_size};
    uint64_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        if (lengths[i] > INT64_MAX)
            return FAIL_ARGUMENT(error, "lengths[%zu] is negative or over 2^63", i);
        out->tokens = add_saturating(out->tokens, lengths[i]);
        out->blocks = add_saturating(out->blocks, divide_up(lengths[i], block_size));
        longest = max_u64(longest, lengths[i]);
    }
    out->slots = multiply_saturating(out->blocks, block_size);
    out->dense_slots = multiply_saturating(longest, count);
    if (out->slots == UINT64_MAX || out->dense_slots == UINT64_MAX)
        return FAIL(error, GPUPERF_ERROR_LIMIT, "the slots of these lengths overflow 64 bits");
    out->utilization = share(out->tokens, out->slots);
    out->dense_utilization = share(out->tokens, out->dense_slots);
    return GPUPERF_OK;
}

gpuperf_status gpuperf_kv_slots_count(const uint64_t *lengths, size_t count, uint32_t block_size,
                                      gpuperf_kv_slots *slots, gpuperf_error *error)
{
    gpuperf_kv_slots out;
    TRY(count_slots(lengths, count, block_size, &out, error));
    return WRITE_STRUCT(slots, out);
}

gpuperf_status gpuperf_kv_slots_sweep(const uint64_t *lengths, size_t count, const uint32_t *block_sizes,
                                      size_t size_count, gpuperf_kv_slots *slots, size_t stride, gpuperf_error *error)
{
    REQUIRE(block_sizes);
    REQUIRE(slots);
    for (size_t i = 0; i < size_count; i++) {
        gpuperf_kv_slots out;
        TRY(count_slots(lengths, count, block_sizes[i], &out, error));
        TRY(WRITE_ELEMENT(slots, stride, i, out));
    }
    return GPUPERF_OK;
}
