# Written by scripts/calibrate.py.
gpuperf: 1
devices:
  calibration-sm_121:
    based_on: calibration-sm_120
    calibration:
      version: 1
      related: [gemm, gemm.byte, gemm.sparse]
      gemm: {start_us: 1.634, host_us: 5.045, dram_share: 0.7062}
      gemm.sparse: {store_bytes: 0.4253, l2_share: 1.392}
