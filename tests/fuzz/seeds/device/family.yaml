gpuperf: 1
x-fast: &fast {bandwidth: 1.5 TB/s, l2: 40 MiB}
devices:
  base:
    template: true
    based_on: sm_80
    sm: {count: 108, carveouts: [0, 8 KiB, 164 KiB]}
    clock.boost: 1_410 MHz
  lab:
    based_on: base
    aliases: ["Lab Card", 'lab\1']
    memory: {<<: *fast, capacity: 16GiB, ecc: yes}
    peak: {fp32: 2e13}
    link: null
    unverified: [memory]
    notes: >
      two
      lines
