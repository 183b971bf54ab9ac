# Written by scripts/calibrate.py.
gpuperf: 1
devices:
  calibration-sm_120:
    based_on: calibration-sm_89
    calibration:
      version: 1
      related: [decode, decode.narrow, elementwise, gemm, gemm.block, gemm.fp4, gemm.fp8_linear, pcie, prefill,
        prefill.narrow]
      decode: {start_us: 6.491, key_cycles: 22.55, single_block_cycles: 2969}
      decode.narrow: {key_cycles: 0.6593, split_keys: 8.975, merge_growth: 20.68, single_key_cycles: 0.7667,
        single_block_cycles: 0.8645}
      elementwise: {least_us: 1.388, sm_bytes: 11.8, dram_share: 0.9317, l2_share: 0.913}
      gemm: {math_share: 1, least_rows: 75.4, most_splits: 28.37, split_us: 1.632, overlap: 0.1642, sustain: 0.6925,
        write_cost: 0.9445, power_overlap: 0.05191}
      gemm.block: {store_bytes: 0.1334, sustain: 0.6279, quantize_us: 1.002, quantize_bytes: 1.486,
        quantize_l2_bytes: 0.3039}
      gemm.fp4: {store_bytes: 1.559, least_rows: 1.695, most_splits: 0.03512, split_us: 61.54}
      gemm.fp8_linear: {quantize_us: 2.604}
      gemm.sparse: {l2_share: 1.18, sustain: 0.6689}
      prefill: {start_us: 11.29, math_share: 0.4944, block_cycles: 4671, large_heads: 4.917, l2_share: 0.6721}
      prefill.narrow: {start_us: 1.096, score_cycles: 2.592, block_cycles: 0.6561}
