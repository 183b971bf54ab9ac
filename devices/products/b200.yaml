gpuperf: 1
devices:
  b200:
    based_on: sm_100
    driver_name: NVIDIA B200
    aliases: [b200-sxm]
    sm: {count: 148}
    clock: {boost: 1965 MHz, tensor: 1835 MHz}
    power: 1000 W
    memory:
      type: HBM3e
      ecc: true
      capacity: 191_514_411_008 B
      bandwidth: 7672.32 GB/s
      l2: 126.5 MiB
      fetch: 64 B
      row: 1 KiB
    link: {bandwidth: 900 GB/s}
    pcie: {generation: 5, bandwidth: 63 GB/s}
    unverified: [memory.ecc, memory.fetch, memory.row]
    sources:
      - github.com/openxla/xla target_config/specs/b200.txtpb
      - github.com/ai-dynamo/aiconfigurator systems/b200_sxm.yaml
      - github.com/stas00/ml-engineering compute/accelerator/README.md
      - github.com/stas00/ml-engineering network/README.md
      - github.com/NVIDIA/open-gpu-kernel-modules README.md (name)
      - nvidia.com/en-us/data-center/hgx/ (third-party quotation), 8-GPU figure divided by 8
