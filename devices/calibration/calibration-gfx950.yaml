# Written by scripts/calibrate.py.
gpuperf: 1
devices:
  calibration-gfx950:
    calibration:
      version: 1
      related: [gemm, gemm.block, gemm.fp4, gemm.scaled]
      gemm: {dram_start_us: 0.3838, math_share: 1, feed_bytes: 32.44, store_bytes: 9.47, step_cycles: 0.9986,
        least_rows: 56.74, split_us: 1.438, reduce_bytes: 1.95}
      gemm.block: {feed_bytes: 0.5173}
      gemm.fp4: {store_bytes: 0.7414}
