# The source of version2.kernpack, which CUDA 13.0 built. The package is never rebuilt, and this
# manifest must keep building.
package: second
sources: version1.cuh
architectures: [80-virtual, 90-real]
forms: [lto, ptx]

axes:
  step: [1, 2, 3]

kernels:
  apply:
    sources: version1.cu
    body: old::apply_body<float>
    signature: void(float*)
    uses: change
    globals: old::calls
    prelink: {arch: 90, step: [2, 3]}
    cases: {when: {step: 3}, forms: [lto, native]}
  fill: {sources: version2.cu, forms: native}

slots:
  change:
    function: old::change
    signature: float(float)
    impl: old::change_by<$step>
    open: true
