# Written by scripts/calibrate.py.
gpuperf: 1
devices:
  calibration-sm_89:
    calibration:
      version: 1
      related: [decode, decode.bare, decode.narrow, elementwise, gemm, gemm.block, gemm.byte, gemm.fp32,
        gemm.fp8_linear, gemm.sparse, pcie, prefill, prefill.bare, prefill.narrow]
      decode: {start_us: 6.863, block_cycles: 4330, least_keys: 56.29, most_splits: 32.57, row_cost: 2.597,
        single_key_cycles: 27.15, single_block_cycles: 2269, l2_share: 0.851}
      decode.bare: {start_us: 1.833}
      decode.narrow: {block_cycles: 1.146, least_keys: 1.879, merge_us: 3.915, split_blocks: 0.4624,
        merge_growth: 15.84, serial_share: 1.711, single_key_cycles: 3.101, single_block_cycles: 3.473}
      elementwise: {least_us: 2.677, dram_share: 0.9181, l2_share: 0.9075}
      gemm: {start_us: 1.998, feed_bytes: 35.24, store_bytes: 7.613, step_cycles: 1.72, split_us: 2.135,
        dram_share: 0.9401, l2_bytes: 6.582, l2_share: 0.9366, overlap: 0.2256, burst_us: 1.295, wave_share: 0.697,
        power_overlap: 0.07456, quantize_us: 3.682, quantize_l2_bytes: 13.16}
      gemm.block: {store_bytes: 0.392, least_rows: 1.236, least_columns: 1.401, split_us: 7.283, sustain: 0.473,
        quantize_us: 0.6098}
      gemm.byte: {start_us: 2.363, split_us: 1.785}
      gemm.fp32: {sustain: 0.7368, power_overlap: 2.298}
      gemm.fp4: {math_share: 0.916, split_us: 35.92, quantize_us: 0.5737, quantize_bytes: 0.7785}
      gemm.fp8_linear: {split_us: 2.213, dram_share: 0.9969, quantize_us: 2.734}
      gemm.sparse: {start_us: 2.58}
      prefill: {tile_rows: 64, start_us: 8.496, math_share: 0.4449, block_cycles: 3605, large_heads: 4.178,
        head_block: 0.7219, append_kv_share: 1.082}
      prefill.bare: {math_share: 1.829}
      prefill.narrow: {score_cycles: 3.339, small_heads: 2.103, head_block: 5.503}
