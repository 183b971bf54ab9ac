gpuperf: 1
devices:
  gfx90a:
    based_on: amd-cdna
    architecture: gfx90a
    generation: CDNA 2
    aliases: [cdna2]
    sm: {l1: 16 KiB}
    memory: {line: 64 B}
    vector:
      fma: {fp64: 64, fp32: 64, fp16: 128}  # as in the datasheet; packed instructions double FP32
    tensor:
      fma: {fp64: 128, fp32: 128, bf16: 512, fp16: 512, int8: 512}
    mma:
      mfma:
        fp64: 16x16x4
        fp32: [32x32x2, 16x16x4]
        bf16: [32x32x8, 16x16x16]
        fp16: [32x32x8, 16x16x16]
        int8: [32x32x8, 16x16x16]
    latency_cycles: {l1: 128, l2: 250, dram: 640}
    banks:
      load_8: {assumed: true}
      load_16: {assumed: true}
    unverified: [vector.fma.fp16]
    sources:
      - "Latency: github.com/RRZE-HPC/gpu-benches gpu-latency (MI210)"
