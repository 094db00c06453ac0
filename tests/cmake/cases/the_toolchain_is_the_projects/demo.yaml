package: demo
include: kernels.yaml
