# What sm_90 added.
gpuperf: 1
devices:
  nvidia-since-hopper:
    template: true
    based_on: nvidia-since-ampere
    cluster: {max_blocks: 8}
    banks:
      atomic_16: {count: 32, lanes: 8, serial: true, assumed: true}
      stmatrix: {count: 32, lanes: 8, assumed: true}
