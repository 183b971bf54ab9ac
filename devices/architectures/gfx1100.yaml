gpuperf: 1
devices:
  gfx1100:
    based_on: amd-rdna
    architecture: gfx1100
    generation: RDNA 3
    aliases: [rdna3]
    tensor:
      fma: {bf16: 512, fp16: 512, int8: 512, int4: 1024}
    unverified: [memory.line]
