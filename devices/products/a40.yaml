gpuperf: 1
devices:
  a40:
    based_on: sm_86
    driver_name: NVIDIA A40
    notes: >-
      Capacity is presumably with ECC on.
    sm: {count: 84}
    clock: {boost: 1740 MHz}
    power: 300 W
    memory:
      type: GDDR6
      ecc: true
      capacity: 45416 MiB
      bandwidth: 695.8 GB/s
      l2: 6 MiB
      fetch: 32 B
      row: 2 KiB
    link: {bandwidth: 56.25 GB/s, max_ranks: 2}
    pcie: {generation: 4, bandwidth: 31.5 GB/s}
    unverified: [memory.ecc, memory.row]
    sources:
      - PyTorch device-properties output posted in public (repository unknown)
      - github.com/voidful/gpu-info-api (Wikipedia tables)
      - NVIDIA A40 datasheet (reseller copy on ecer.com)
      - github.com/NVIDIA/open-gpu-kernel-modules README.md (name)
      - github.com/RRZE-HPC/gpu-benches gpu-latency/ (clock; L2 size from the latency step)
      - "Fetch size: github.com/te42kyfo/warpspeed warpspeed/devices.py"
