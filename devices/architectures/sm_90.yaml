gpuperf: 1
devices:
  sm_90:
    based_on: nvidia-since-hopper
    architecture: sm_90
    generation: Hopper
    aliases: ["9.0", compute_90, sm_90a, hopper]
    sm:
      max_warps: 64
      max_blocks: 32
      shared: 228 KiB
      carveouts: [0, 8 KiB, 16 KiB, 32 KiB, 64 KiB, 100 KiB, 132 KiB, 164 KiB, 196 KiB, 228 KiB]
      barriers: 64
      l1: 256 KiB
      sfu_lanes: 16
      load_store_lanes: 32
    block: {max_shared_opt_in: 227 KiB}
    cluster: {max_blocks_opt_in: 16}
    vector:
      fma: {fp64: 64, fp32: 128, fp16: 256, int32: 64}
    tensor:
      fma: {fp64: 128, tf32: 1024, bf16: 2048, fp16: 2048, fp8: 4096, int8: 4096, b1: 32768}
    latency_cycles: {shared: 30, l1: 32, l2: 280, dram: 660}
    banks:
      assumed: true  # no profiler counts are published for this architecture
    unverified: [sm.load_store_lanes, tensor.fma.b1, latency_cycles.shared]
    sources:
      - "Latency: github.com/RRZE-HPC/gpu-benches gpu-latency (GH200)"
