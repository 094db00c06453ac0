# A call in another directory.
add_cuda_jit_kernels(more_kernels MANIFESTS third.yaml)
