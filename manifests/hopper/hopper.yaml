# One kernel with two bodies. Hopper gets the tensor-core one, and every other device the plain one.
package: hopper
architectures: [75, 90a]
host_includes: cuda_fp16.h

kernels:
  multiply:
    sources: generic.cuh
    body: tiles::multiply_generic
    signature: void(const __half* a, const __half* b, float* c)
    launch_bounds: tiles::threads
    cases:
      - when: {arch: 90a}
        sources: wgmma.cuh
        body: tiles::multiply_wgmma
