gpuperf: 1
devices:
  dgx-spark-gb10:
    based_on: sm_121
    driver_name: NVIDIA GB10
    aliases: [dgx-spark, spark]
    notes: >-
      Memory is shared with the CPU, and the power is that of the whole chip. That it has no half rate is
      unverified.
    sm: {count: 48}
    clock: {boost: 2418 MHz}
    power: 140 W
    memory:
      type: LPDDR5X
      capacity: 122570 MiB
      bandwidth: 273.06 GB/s
      l2: 24 MiB
      row: 2 KiB
    tensor:
      half_rate: []
    unverified: [tensor.half_rate, memory.row]
    sources:
      - deviceQuery output posted in public (repository unknown)
      - dgx-spark.warehack.ing/hardware/
      - github.com/TrevorS/llama.cpp docs/BLACKWELL_FP4_RESEARCH.md
      - github.com/NVIDIA/open-gpu-kernel-modules README.md (name)
