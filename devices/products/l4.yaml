gpuperf: 1
devices:
  l4:
    based_on: sm_89
    driver_name: NVIDIA L4
    sm: {count: 58}
    clock: {boost: 2040 MHz}
    power: 72 W
    memory:
      type: GDDR6
      ecc: true
      capacity: 23_659_151_360 B
      bandwidth: 300.05 GB/s
      l2: 48 MiB
      row: 2 KiB
    pcie: {generation: 4, bandwidth: 31.5 GB/s}
    unverified: [memory.ecc, memory.row]
    sources:
      - deviceQuery output posted in public (repository unknown)
      - PyTorch device-properties output posted in public (repository unknown)
      - github.com/voidful/gpu-info-api (Wikipedia tables)
      - github.com/sitar-lab/NeuSight scripts/asplos/data/dataset/test/device_configs/
      - github.com/NVIDIA/open-gpu-kernel-modules README.md (name)
      - github.com/ai-dynamo/aiconfigurator systems/l4.yaml
      - github.com/Lightning-AI/pytorch-lightning src/lightning/fabric/utilities/throughput.py
      - github.com/ScalingIntelligence/KernelBench src/kernelbench/prompts/hardware/gpu_specs.py
