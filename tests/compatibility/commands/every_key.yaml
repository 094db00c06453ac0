# Each key of the first release. It is only checked, so its sources need not exist.
package: keys
sources: [shared.cuh]
host_includes: [cuda_fp16.h]
architectures: [8.0, sm_90a, 120f]
forms: [lto, ptx, cubin]
options: {fastmath: false, ftz: no, prec_div: on, prec_sqrt: true, fma: true, std: 20}
x-options: &options
  opt: 3
  debug: false
  lineinfo: true
  defines: {SIZE: $size}
  include_dirs: [include]
  nvcc_flags: [--expt-relaxed-constexpr]

axes:
  type:
    f32: {T: float, lanes: [1, 4]}
    u8: {T: uint8_t, lanes: [16]}
  size: [32, 64]
  exact: [true, false]

kernels:
  first:
    sources: first.cuh
    body: first_body<$T, ${lanes}, $exact>
    signature: void($T*)
    launch_bounds: [128, 2]
    options: {<<: *options, max_registers: 64, ptxas_flags: -v}
    uses: outer
    link: more.ltoir
    globals: total
    unit_size: 4
    architectures: 80
    exclude: [{type: u8, exact: true}]
    defaults: {size: 32}
    prelink: [{arch: 90, type: f32, lanes: [1, 4]}]
    cases:
      - when: {arch: 90a, exact: true}
        sources: hopper.cu
        entry: hopper<$T>
        options: {lineinfo: false}
        uses: outer
        link: []
        globals: []
        unit_size: 2
        exclude: {type: u8}
        defaults: {size: 64}
  second: {sources: second.cu, module: pair, prelink: all}
  third: {sources: second.cu, module: pair, entry: other}

slots:
  outer:
    sources: outer.hpp
    function: outer<$T>
    signature: $T($T)
    impl: outer_impl<$T>
    options: {std: 17}
    uses: inner
    globals: scale
    unit_size: 8
    cases:
      - {when: {type: u8}, sources: bytes.ll, function: outer<$T>, impl: bytes, uses: inner}
  inner: {function: inner, signature: void(), open: true}
