/* Where a deployment's memory goes, against arithmetic by hand. */
#include "served.h"

#define GIB 0x1p30

TEST(llama_8b_takes_its_known_weights_and_128_kib_a_token)
{
    gpuperf_deployment *served = llama_on("h100-sxm", NULL);
    gpuperf_memory_plan plan = memory_of(served);
    NEAR(plan.weight_bytes, 2 * 8030261248.0, 1e-4);
    ck_assert_uint_eq(plan.kv_bytes_per_token, 131072); /* 32 layers, 8 heads of 128, keys and values, 2 bytes */
    ck_assert_uint_eq(plan.block_bytes, 16 * UINT64_C(131072));
    ck_assert_uint_eq(plan.blocks, plan.kv_bytes / plan.block_bytes);
    ck_assert_uint_eq(plan.sequence_blocks, 8192);
    NEAR(plan.max_concurrency, plan.blocks / 8192.0, 1e-12);
    gpuperf_deployment_free(served);
}
