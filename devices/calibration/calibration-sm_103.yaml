# Written by scripts/calibrate.py.
gpuperf: 1
devices:
  calibration-sm_103:
    based_on: calibration-sm_100
    calibration:
      version: 1
      related: [decode, decode.narrow, elementwise, gemm, gemm.block, gemm.fp4, gemm.fp8_linear, link, prefill,
        prefill.narrow]
      decode: {start_us: 9.892, block_cycles: 1450}
      elementwise: {start_us: 1.502, least_us: 1.414}
      gemm: {start_us: 1.764, dram_start_us: 0.9733, feed_bytes: 594.3, store_bytes: 37.29, sustain: 0.5731}
      gemm.block: {quantize_us: 0.71}
      gemm.fp4: {store_bytes: 0.2955, step_cycles: 2.211, overlap: 1.575, quantize_us: 0.9176, quantize_row_ns: 4.817}
      gemm.fp8_linear: {quantize_us: 1.961}
      link: {start_us: 7.699}
      prefill: {start_us: 13.15, score_cycles: 0.06406, block_cycles: 6343, small_heads: 1.713}
