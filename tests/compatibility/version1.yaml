# The source of version1.kernpack, which CUDA 13.0 built. The package is never rebuilt, and this
# manifest must keep building.
package: old
sources: version1.cuh
architectures: 90
forms: [lto, ptx, cubin]

axes:
  type: {f32: {T: float}}
  step: [1, 2]

kernels:
  apply:
    sources: version1.cu
    body: old::apply_body<$T>
    signature: void($T*)
    uses: change
    globals: old::calls
    defaults: {step: 1}
    prelink: {step: 2}

slots:
  change:
    function: old::change
    signature: float(float)
    impl: old::change_by<$step>
    open: true
