# Written by scripts/calibrate.py.
gpuperf: 1
devices:
  calibration-any:
    calibration:
      version: 1
      decode: {start_us: 7.461, key_cycles: 30.65, block_cycles: 2435, group_growth: 0.02435, head_growth: 0.0828,
        least_keys: 70.22, most_splits: 21.99, merge_us: 3.078, row_cost: 4.093, split_keys: 215,
        split_blocks: 0.5394, merge_growth: 0.009699, wave_share: 0.4327, serial_share: 0.5472,
        single_key_cycles: 19.73, single_block_cycles: 2913, single_splits: 6.371, single_serial_share: 1.312,
        dram_share: 0.9189, l2_share: 0.3649, l2_bytes: 64, spread: 0.246, architecture_spread: 0.735}
      decode.bare: {key_cycles: 0.4226, block_cycles: 0.1952, spread: 1.07}
      decode.narrow: {most_splits: 0.7537, merge_us: 1.507, row_cost: 0.5103, split_keys: 2.285, split_blocks: 0.6145,
        single_serial_share: 0.6486, spread: 1.43}
      elementwise: {start_us: 1.365, least_us: 1.803, host_us: 7.07, stream_us: 0.7312, sm_bytes: 16.84,
        ramp_megabytes: 465, dram_share: 0.892, ecc_share: 0.8501, l2_share: 0.7485, l2_ramp: 0.2244, spread: 0.109,
        product_spread: 0.701, architecture_spread: 0.454}
      gemm: {start_us: 2.568, profiled_us: 0.7165, dram_start_us: 0.6564, host_us: 7.805, math_share: 0.9692,
        geforce_clock: 1.16, feed_bytes: 101.3, store_bytes: 11.72, step_cycles: 1.201, block_cycles: 40.19,
        least_rows: 66.88, least_columns: 58.15, most_splits: 24.54, split_us: 2.621, reduce_bytes: 5.798,
        vector_fma: 25.83, vector_cycles: 1.559, long_row_share: 0.02739, misaligned: 3.865, dram_share: 0.8768,
        ecc_share: 0.8615, l2_bytes: 11.26, l2_share: 0.7417, reuse_share: 0.7844, panel: 300.5, overlap: 0.2776,
        sustain: 0.5518, profiled_share: 0.8614, dram_power: 0.2606, burst_us: 2.667, wave_share: 0.607,
        write_cost: 1.057, power_overlap: 0.03265, quantize_us: 4.789, quantize_bytes: 3.395,
        quantize_l2_bytes: 16.13, quantize_row_ns: 0.1558, spread: 0.2, product_spread: 0.129,
        architecture_spread: 0.33}
      gemm.block: {start_us: 0.5822, feed_bytes: 0.8056, store_bytes: 0.5574, most_splits: 0.04066, split_us: 3.11,
        vector_cycles: 1.947, dram_share: 1.043, overlap: 1.442, sustain: 0.9685, wave_share: 0.4572,
        quantize_us: 0.7518, quantize_bytes: 1.164, quantize_l2_bytes: 0.752, spread: 1.12}
      gemm.byte: {start_us: 1.79, host_us: 0.9211, math_share: 0.9334, l2_bytes: 2.022, l2_share: 1.143, spread: 0.83}
      gemm.fp32: {math_share: 0.9255, store_bytes: 2.41, least_columns: 1.117, split_us: 1.466, long_row_share: 5.251,
        sustain: 0.8575, dram_power: 1.533, power_overlap: 1.228, spread: 1.77}
      gemm.fp4: {feed_bytes: 1.27, step_cycles: 2.796, least_rows: 1.304, least_columns: 1.852, most_splits: 0.04088,
        split_us: 20.97, vector_cycles: 2.234, overlap: 1.228, wave_share: 1.338, quantize_us: 0.7395,
        quantize_row_ns: 3.209, spread: 0.77}
      gemm.fp64: {start_us: 0.7652, spread: 1.09}
      gemm.fp8_linear: {least_rows: 0.719, most_splits: 0.5252, split_us: 1.297, vector_cycles: 0.4471,
        dram_share: 0.9638, sustain: 0.9346, power_overlap: 2.598, quantize_us: 2.031, quantize_bytes: 1.49,
        spread: 0.6}
      gemm.int8_linear: {store_bytes: 0.7939, split_us: 1.797, reduce_bytes: 0.3006, vector_cycles: 0.4295,
        dram_share: 1.17, quantize_us: 1.339, quantize_bytes: 0.2679, spread: 2.06}
      gemm.scaled: {start_us: 0.6582, store_bytes: 0.7225, step_cycles: 1.426, least_rows: 1.45, least_columns: 1.43,
        split_us: 3.548, vector_cycles: 1.442, overlap: 1.284, sustain: 0.8772, wave_share: 1.649, spread: 0.84}
      gemm.sparse: {start_us: 1.826, feed_bytes: 0.6312, store_bytes: 0.5652, step_cycles: 0.5423, least_rows: 0.9252,
        least_columns: 2.186, split_us: 3.302, l2_bytes: 1.782, sustain: 0.8141, burst_us: 1.838, wave_share: 1.429,
        spread: 0.91}
      gemm.tf32: {start_us: 1.443, misaligned: 0.7679, spread: 1.66}
      gemm.weight_only: {start_us: 3.308, math_share: 0.9338, feed_bytes: 0.5056, store_bytes: 1.251,
        step_cycles: 1.693, least_rows: 0.4232, most_splits: 0.1771, split_us: 4.027, overlap: 0.1625,
        wave_share: 0.5831, spread: 1.35}
      kernel: {start_us: 1.388, issue_share: 0.9995, pipe_share: 0.9906, tensor_share: 0.5242, l2_bytes: 22.21,
        l2_line_cycles: 2.185, store_line_cost: 2.096, dram_share: 0.9027, row_bytes: 109.3, latency_growth: 1.219,
        instruction_cycles: 3.646, block_cycles: 433.3, dispatch_cycles: 163.3, overlap: 0.5375,
        latency_overlap: 0.2962, spill_cost: 1.8, spread: 0.238}
      link: {start_us: 7.996, hop_us: 0.8888, hop_growth: 0.378, hop_kilobytes: 16.62, small_share: 0.1713,
        small_growth: 0.6191, bulk_start_us: 15.73, bulk_hop_us: 5.186, bulk_share: 0.7469, pair_share: 0.8433,
        switch_gain: 1.165, spread: 0.162, architecture_spread: 0.288}
      pcie: {start_us: 3.212, hop_us: 1.493, bulk_share: 0.5924, four_share: 0.6993, eight_share: 0.929,
        small_growth: 0.6642, bulk_hop_us: 4.641, spread: 0.353, architecture_spread: 1.412}
      prefill: {start_us: 11.81, math_share: 0.6472, score_cycles: 0.1534, exp_slots: 0.959, block_cycles: 5192,
        small_heads: 1.4, large_heads: 0.8332, head_block: 0.9365, row_share: 0.1976, append_kv_share: 0.3489,
        dram_share: 0.9065, l2_share: 0.7926, append_bytes: 7.061, wave_share: 0.5665, spread: 0.147,
        architecture_spread: 0.305}
      prefill.bare: {start_us: 0.7281, math_share: 1.556, score_cycles: 1.102, large_heads: 1.157, head_block: 0.5487,
        spread: 1.43}
      prefill.narrow: {block_cycles: 0.8499, row_share: 0.5453, dram_share: 1.062, l2_share: 0.7934, spread: 1}
      tile: {start_us: 0.774, math_share: 1, warp_math_share: 0.3095, shared_share: 1.433, feed_bytes: 74.06,
        l2_bytes: 38.23, step_cycles: 11.07, latency_cycles: 523, load_cycles: 0.7487, store_bytes: 14.11,
        block_cycles: 2556, spare_registers: 70.6, spill_cost: 18.58, busy_chains: 16.77, warp_cycles: 14.5,
        short_row_cost: 0.2702, narrow_cost: 0.5128, dram_share: 0.97, overlap: 0.246, exp_slots: 1.252,
        unstaged_cost: 1.077, block_overlap: 0.04808, run_bytes: 2.559, drain_share: 0.06261, dram_overlap: 0.3153,
        spread: 0.55}
      tile.attention: {start_us: 1.099, warp_math_share: 2.401, shared_share: 0.9459, feed_bytes: 0.926,
        latency_cycles: 1.574, store_bytes: 1.09, spare_registers: 0.9205, spill_cost: 0.7123, overlap: 1.73,
        block_overlap: 1.693, spread: 0.68}
      tile.vector: {math_share: 0.6189, feed_bytes: 1.291, latency_cycles: 0.3816, load_cycles: 7.599,
        spare_registers: 0.883, spill_cost: 0.2553, warp_cycles: 0.7875, narrow_cost: 1.19, block_overlap: 0.731,
        run_bytes: 0.8338, dram_overlap: 0.02307, spread: 3.01}
      transfer: {start_us: 3.81, pinned_share: 0.8852, staging_us: 49.09, staging_gigabytes: 12.41, spread: 0.212}
