#include "ptx/ptx.h"

#define TILE ".shared .align 16 .b8 tile[4096]; mov.u32 %r3, tile;"

TEST(a_column_of_a_tile_conflicts_and_padding_removes_it)
{
    const gpuperf_analysis *column = RUN(TILE "mad.lo.u32 %r4, %r0, 4, %r3; st.shared.u32 [%r4], %r0; bar.sync 0;\n"
                                              "mad.lo.u32 %r5, %r0, 128, %r3; ld.shared.u32 %r6, [%r5];\n"
                                              "st.global.u32 [%rd2], %r6;",
                                         .grid = {100000});
    COUNTS(column, "shared_load_wavefronts", 3200000);
    COUNTS(column, "shared_conflicts", 3100000);
    SAYS(column, BANK_CONFLICT, "32-way bank conflict");
    SAYS(column, BANK_CONFLICT, "a row pitch of 33 elements of 4 B (now 32) removes it");
    gpuperf_finding finding = finding_of(column, GPUPERF_ADVICE_BANK_CONFLICT);
    ck_assert(finding.line == 11 && finding.cost == 3200000 && finding.ideal == 100000);
    ck_assert_int_eq(finding.kind, GPUPERF_FINDING_COST);
    ck_assert_str_eq(finding.instruction, "ld.shared.u32");
    ck_assert_str_eq(finding.counter, "shared_load_wavefronts");
}
