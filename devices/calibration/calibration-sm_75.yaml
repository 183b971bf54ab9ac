# Written by scripts/calibrate.py.
gpuperf: 1
devices:
  calibration-sm_75:
    calibration:
      version: 1
      related: [elementwise, gemm, gemm.fp32]
      elementwise: {dram_share: 0.8806}
      gemm: {host_us: 9.864, sustain: 0.5076}
      gemm.fp32: {sustain: 0.6755}
