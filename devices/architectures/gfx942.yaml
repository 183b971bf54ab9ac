gpuperf: 1
devices:
  gfx942:
    based_on: amd-cdna
    architecture: gfx942
    generation: CDNA 3
    aliases: [cdna3]
    sm: {l1: 32 KiB}
    vector:
      fma: {fp64: 64, fp32: 128, fp16: 128}
    tensor:
      fma: {fp64: 128, fp32: 128, tf32: 512, bf16: 1024, fp16: 1024, fp8: 2048, int8: 2048}
      sparse: [bf16, fp16, fp8, int8]  # AMD prints a sparse TF32 figure, but there is no such instruction
      fp8_is_fnuz: true
    mma:
      mfma:
        fp64: 16x16x4
        fp32: [32x32x2, 16x16x4]
        tf32: [32x32x4, 16x16x8]
        bf16: [32x32x8, 16x16x16]
        fp16: [32x32x8, 16x16x16]
        fp8: [32x32x16, 16x16x32]
        int8: [32x32x16, 16x16x32]
    latency_cycles: {l1: 119, l2: 213, dram: 895}
    banks:
      store_16: {assumed: false}
    unverified: [vector.fma.fp16]
    sources:
      - "Latency: github.com/RRZE-HPC/gpu-benches gpu-latency (MI300X)"
      - "LDS writes: github.com/nod-ai/amd-shark-ai docs/amdgpu_kernel_optimization_guide.md"
