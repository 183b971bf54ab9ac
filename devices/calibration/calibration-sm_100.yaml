# Written by scripts/calibrate.py.
gpuperf: 1
devices:
  calibration-sm_100:
    calibration:
      version: 1
      related: [decode, decode.narrow, elementwise, gemm, gemm.block, gemm.byte, gemm.fp4, gemm.fp8_linear,
        gemm.sparse, link, prefill, prefill.narrow]
      decode: {least_group: 1, start_us: 10.08, key_cycles: 1.115, block_cycles: 1562, group_growth: 0.06032,
        least_keys: 253, most_splits: 10.97, merge_us: 1.908, single_key_cycles: 17.92}
      decode.narrow: {start_us: 1.03, least_keys: 0.7561, merge_us: 1.042, single_block_cycles: 0.8335}
      elementwise: {start_us: 1.588, sm_bytes: 16.24}
      gemm: {start_us: 1.987, host_us: 6.208, math_share: 1, feed_bytes: 349.8, store_bytes: 32.93, least_rows: 98.23,
        least_columns: 68.55, split_us: 2.86, vector_cycles: 1.925, dram_share: 0.8491, overlap: 0.3302,
        wave_share: 0.5044, write_cost: 0.7726, quantize_us: 5.807}
      gemm.block: {quantize_bytes: 0.9825}
      gemm.fp8_linear: {overlap: 1.259, sustain: 0.9775, quantize_bytes: 2.056}
      gemm.sparse: {start_us: 2.534, sustain: 0.8857}
      link: {hop_us: 1.138, small_share: 0.1997, bulk_hop_us: 6.282}
      prefill: {start_us: 13.93, math_share: 0.7385, score_cycles: 0.08416, block_cycles: 6940, append_bytes: 8.641,
        wave_share: 1}
      prefill.narrow: {small_heads: 0.8948, append_kv_share: 0.4586, append_bytes: 0.8114}
