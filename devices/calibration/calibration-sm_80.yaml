# Written by scripts/calibrate.py.
gpuperf: 1
devices:
  calibration-sm_80:
    calibration:
      version: 1
      related: [decode, elementwise, gemm, gemm.fp32, gemm.int8_linear, gemm.sparse, gemm.weight_only, link, prefill]
      decode: {most_group: 1024, start_us: 10.75, key_cycles: 45.84, group_growth: 0.01206, merge_us: 6.909,
        row_cost: 1.066, single_block_cycles: 3919}
      elementwise: {dram_share: 0.8729}
      gemm: {start_us: 3.022, host_us: 5.823, step_cycles: 2.235, least_rows: 75.85, least_columns: 70.37,
        reduce_bytes: 8.818, vector_cycles: 1.193, dram_share: 0.8123}
      gemm.fp32: {math_share: 1.004, store_bytes: 3.273, least_rows: 1.622, least_columns: 0.9834, sustain: 0.9687}
      gemm.weight_only: {most_splits: 0.1052}
      link: {start_us: 8.436, hop_growth: 0.5522, bulk_start_us: 19.6, bulk_share: 0.7176, switch_gain: 1.115}
      prefill: {math_share: 0.4991, block_cycles: 1380, append_bytes: 6.1}
