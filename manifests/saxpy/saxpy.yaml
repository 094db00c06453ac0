package: demo
kernels:
  saxpy: {sources: saxpy.cu}
