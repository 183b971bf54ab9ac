gpuperf: 1
devices:
  sm_70:
    based_on: nvidia
    architecture: sm_70
    generation: Volta
    aliases: ["7.0", compute_70, volta]
    sm:
      max_warps: 64
      max_blocks: 32
      shared: 96 KiB
      carveouts: [0, 8 KiB, 16 KiB, 32 KiB, 64 KiB, 96 KiB]
      l1: 128 KiB
      sfu_lanes: 16
      load_store_lanes: 32
    block: {max_shared_opt_in: 96 KiB}
    vector:
      fma: {fp64: 32, fp32: 64, fp16: 128, int32: 64}
    tensor:
      fma: {fp16: 512}
    mma:
      wmma:
        fp16: [16x16x16, 8x32x16, 32x8x16]
      sync:
        fp16: 8x8x4
    latency_cycles: {shared: 19, l1: 28, l2: 212, dram: 430}
    banks:
      assumed: true  # no profiler counts are published for this architecture
    unverified: [sm.l1, sm.load_store_lanes, latency_cycles.shared]
    sources:
      - "Latency: github.com/RRZE-HPC/gpu-benches gpu-latency (V100)"
