gpuperf: 1
devices:
  tiny:
    based_on: sm_80
    sm: {count: 4}
