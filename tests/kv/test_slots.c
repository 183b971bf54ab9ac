#include "support/support.h"

static const uint64_t STEP[] = {17, 17, 36, 45, 47, 47, 50, 54, 55, 58, 60, 69, 71,  71,  71,  72,
                                73, 77, 77, 79, 80, 80, 84, 86, 92, 94, 94, 98, 114, 120, 122, 127};

TEST(small_blocks_waste_least_and_large_ones_more_than_dense)
{
    static const uint32_t SIZES[] = {1, 16, 128};
    gpuperf_kv_slots slots[LENGTH(SIZES)];
    OK(gpuperf_kv_slots_sweep(STEP, LENGTH(STEP), SIZES, LENGTH(SIZES), slots, sizeof slots[0], ERR));
    ck_assert_uint_eq(slots[0].blocks, 2337);
    NEAR(slots[0].utilization, 1, 0);
    ck_assert_uint_eq(slots[1].blocks, 160);
    ck_assert_uint_eq(slots[1].slots - slots[1].tokens, 223);
    ck_assert_uint_eq(slots[1].dense_slots, 4064);
    ck_assert_uint_eq(slots[2].slots, 4096);
}

TEST(an_empty_batch_takes_nothing_and_bad_lengths_are_refused)
{
    gpuperf_kv_slots slots = GPUPERF_KV_SLOTS_INIT;
    OK(gpuperf_kv_slots_count(NULL, 0, 16, &slots, ERR));
    ck_assert_uint_eq(slots.slots, 0);
    FAILS(gpuperf_kv_slots_count(STEP, 1, 0, &slots, ERR), ARGUMENT, "block_size is 0");
    FAILS(gpuperf_kv_slots_count((uint64_t[]){1, (uint64_t)-1}, 2, 16, &slots, ERR), ARGUMENT,
          "lengths[1] is negative");
    FAILS(gpuperf_kv_slots_count((uint64_t[]){INT64_MAX, 1, 1}, 3, 16, &slots, ERR), LIMIT, "overflow");
}
