#include "support/support.h"

#define MATH(name, ...) SIZED(gpuperf_math, .format = GPUPERF_FORMAT_##name, __VA_ARGS__)
#define DENSE .sparse = 0

static double tflops(const gpuperf_device *device, const gpuperf_math *math)
{
    gpuperf_peak peak = GPUPERF_PEAK_INIT;
    OK(gpuperf_peak_compute(device, math, &peak, ERR));
    return peak.flops_per_second / 1e12;
}

/* NVIDIA's A100 and Ada whitepapers, and the H100 datasheet. */
TEST(peaks_are_the_published_ones)
{
    const gpuperf_device *v100 = gpu("v100"), *a100 = gpu("a100"), *h100 = gpu("h100"), *geforce = gpu("4090");
    NEAR(tflops(v100, MATH(FP16, DENSE)), 125, 0.005);
    NEAR(tflops(v100, MATH(FP32, DENSE)), 15.7, 0.005);
    NEAR(tflops(a100, MATH(BF16, DENSE)), 312, 0.005);
    NEAR(tflops(a100, MATH(FP16, .sparse = 1)), 624, 0.005);
    NEAR(tflops(a100, MATH(TF32, DENSE)), 156, 0.005);
    NEAR(tflops(a100, MATH(FP64, DENSE)), 19.5, 0.005);
    NEAR(tflops(a100, MATH(FP64, .unit = GPUPERF_UNIT_VECTOR)), 9.7, 0.005);
    NEAR(tflops(a100, MATH(UINT8, DENSE)), 624, 0.005);
    NEAR(tflops(h100, MATH(FP16, DENSE)), 989.4, 0.005);
    NEAR(tflops(h100, MATH(FP8_E5M2, DENSE)), 1978.9, 0.005);
    NEAR(tflops(h100, MATH(FP64, DENSE)), 66.9, 0.005);
    NEAR(tflops(geforce, MATH(FP16, DENSE)), 165.2, 0.005);
    NEAR(tflops(geforce, MATH(FP16, .accumulator = GPUPERF_FORMAT_FP16)), 330.3, 0.005);
}

TEST(each_format_starts_with_its_generation)
{
    static const struct {
        gpuperf_format format;
        const char *last_without, *first_with;
    } CASES[] = {
        {GPUPERF_FORMAT_FP16, "p100", "v100"},
        {GPUPERF_FORMAT_INT4, "v100", "t4"},
        {GPUPERF_FORMAT_TF32, "t4", "a100"},
        {GPUPERF_FORMAT_FP8, "a100", "l4"},
        {GPUPERF_FORMAT_NVFP4, "h100", "b200"},
        {GPUPERF_FORMAT_MXFP6, "h100", "5090"},
        {GPUPERF_FORMAT_FP8_E4M3_FNUZ, "h100", "mi300x"},
    };
    gpuperf_peak peak = GPUPERF_PEAK_INIT;
    for (size_t i = 0; i < LENGTH(CASES); i++) {
        gpuperf_math math = {sizeof math, CASES[i].format, .unit = GPUPERF_UNIT_TENSOR};
        FAILS(gpuperf_peak_compute(gpu(CASES[i].last_without), &math, &peak, ERR), UNSUPPORTED, "has no");
        OK(gpuperf_peak_compute(gpu(CASES[i].first_with), &math, &peak, ERR));
    }
    OK(gpuperf_peak_compute(gpu("rubin"), MATH(NVFP4, .sparse = 1), &peak, ERR));
    ck_assert(peak.caveats & GPUPERF_CAVEAT_PRELIMINARY);
}

TEST(what_a_device_lacks_is_an_error_that_lists_what_it_has)
{
    gpuperf_peak peak = GPUPERF_PEAK_INIT;
    FAILS(gpuperf_peak_compute(gpu("v100"), MATH(BF16, DENSE), &peak, ERR), UNSUPPORTED,
          "v100-sxm2-16 has no bf16 unit; it has fp64, fp32, fp16");
    FAILS(gpuperf_peak_compute(gpu("a100"), MATH(FP64, .sparse = 1), &peak, ERR), UNSUPPORTED, "no sparse fp64 unit");
    FAILS(gpuperf_peak_compute(gpu("a100"), MATH(BF16, .accumulator = GPUPERF_FORMAT_FP16), &peak, ERR), UNSUPPORTED,
          "accumulates in fp16");
    FAILS(gpuperf_peak_compute(gpu("sm_90"), MATH(BF16, DENSE), &peak, ERR), MISSING_FACT, "sm.count");
}

TEST(a_stated_peak_replaces_the_derived_one)
{
    const gpuperf_device *faster =
        derived("a100", "peak: {fp16: 400 TFLOP/s, fp64: 1 TFLOP/s, int8: {tensor_sparse: 700 TOPS}}");
    NEAR(tflops(faster, MATH(FP16, DENSE)), 400, 1e-12);
    NEAR(tflops(faster, MATH(FP16, .sparse = 1)), 800, 1e-12);
    NEAR(tflops(faster, MATH(FP16, .unit = GPUPERF_UNIT_VECTOR)), 78, 0.005);
    NEAR(tflops(faster, MATH(FP64, .unit = GPUPERF_UNIT_VECTOR)), 1, 1e-12);
    NEAR(tflops(faster, MATH(INT8, .sparse = 1)), 700, 1e-12);
    NEAR(tflops(faster, MATH(INT8, DENSE)), 624, 0.005);
    NEAR(tflops(derived("a100", "peak: {fp8: 624 TFLOP/s}"), MATH(FP8, DENSE)), 624, 1e-12);
}
