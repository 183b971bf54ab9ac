gpuperf: 1
devices:
  rtx-6000-ada:
    based_on: sm_89
    driver_name: NVIDIA RTX 6000 Ada Generation
    aliases: [6000-ada]
    sm: {count: 142}
    clock: {boost: 2505 MHz}
    power: 300 W
    memory:
      type: GDDR6
      capacity: 48622 MiB
      bandwidth: 960 GB/s
      l2: 96 MiB
      row: 2 KiB
    pcie: {generation: 4, bandwidth: 31.5 GB/s}
    unverified: [memory.row]
    sources:
      - PyTorch device-properties output posted in public (repository unknown)
      - github.com/voidful/gpu-info-api (Wikipedia tables)
      - github.com/NVIDIA/open-gpu-kernel-modules README.md (name)
      - NVIDIA Ada architecture whitepaper v2.1, appendices (third-party quotation)
