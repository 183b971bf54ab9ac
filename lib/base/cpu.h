/* Which vector instructions this processor has. Fast paths take the level as an argument, so tests can force each. */
#ifndef GPUPERF_LIB_CPU_H
#define GPUPERF_LIB_CPU_H

enum cpu_level { CPU_PORTABLE, CPU_AVX2, CPU_AVX512 };

/* GCC for Windows cannot align the stack for spilled vectors. */
#if defined(__x86_64__) && !defined(_WIN32)
#define HAVE_X86_VECTORS 1
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define TARGET_AVX512 __attribute__((target("avx2,bmi,bmi2,popcnt,avx512f,avx512bw,avx512cd,avx512dq,avx512vl")))

static inline enum cpu_level cpu_level(void)
{
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
        return CPU_PORTABLE;
    /* Every processor with BW and VL also has F, CD and DQ. */
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") ? CPU_AVX512 : CPU_AVX2;
}
#else
static inline enum cpu_level cpu_level(void)
{
    return CPU_PORTABLE;
}
#endif

#endif
