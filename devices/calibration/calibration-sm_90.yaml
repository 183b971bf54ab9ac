# Written by scripts/calibrate.py.
gpuperf: 1
devices:
  calibration-sm_90:
    calibration:
      version: 1
      related: [decode, decode.bare, decode.narrow, elementwise, gemm, gemm.block, gemm.byte, gemm.fp32, gemm.fp64,
        gemm.fp8_linear, gemm.scaled, gemm.sparse, gemm.tf32, kernel, link, prefill, prefill.bare, prefill.narrow,
        tile, tile.attention, transfer]
      decode: {block_cycles: 4820, most_splits: 28.47, row_cost: 6.762, split_blocks: 0.6192,
        single_block_cycles: 2519}
      decode.bare: {start_us: 0.4098}
      decode.narrow: {start_us: 0.902, key_cycles: 0.3022, block_cycles: 0.2418, group_growth: 1.841,
        serial_share: 0.713}
      elementwise: {start_us: 1.317, least_us: 0.9246, sm_bytes: 18.48, dram_share: 0.9119, l2_share: 0.622}
      gemm: {profiled_us: 2.11, math_share: 1, feed_bytes: 130.7, store_bytes: 20.63, vector_fma: 14.5,
        vector_cycles: 2.094, long_row_share: 0.01408, misaligned: 6.696, l2_bytes: 14.7, overlap: 0.1872,
        sustain: 0.6368, quantize_bytes: 4.667}
      gemm.block: {start_us: 0.3409, profiled_us: 0.5972, feed_bytes: 0.3951, step_cycles: 1.262, least_rows: 0.6817,
        overlap: 2.355, write_cost: 1.207}
      gemm.byte: {start_us: 1.311, sustain: 0.8974}
      gemm.fp32: {math_share: 0.8153, store_bytes: 0.7572}
      gemm.fp8_linear: {quantize_l2_bytes: 1.203}
      gemm.scaled: {feed_bytes: 0.6558, step_cycles: 2.129, least_rows: 1.881, least_columns: 2.189, split_us: 22.78}
      gemm.sparse: {feed_bytes: 0.4687, store_bytes: 0.3423, sustain: 0.7587, power_overlap: 1.759}
      link: {start_us: 4.793, hop_us: 0.7571, bulk_hop_us: 1.758, bulk_share: 0.7749}
      prefill: {start_us: 14.37, head_block: 1.512}
      prefill.bare: {start_us: 0.3083}
      prefill.narrow: {block_cycles: 1.497, head_block: 0.6534}
