package: features
architectures: [80, 90]
host_includes: [cstdint, cuda_fp16.h]
axes:
  way: [triton, cpp]
  launch:
    cluster: {ctas: 2, together: false, early: false}
    eager: {ctas: 1, together: true, early: true}
kernels:
  add:
    sources: features.py
    language: triton
    architectures: 90
    signature: void(const __half* x, const __half* bias, __half* out, int n)
    constexpr: {SIZE: 512, THEN: relu}
    call:
      arrays: {x: [n], bias: {shape: [n], optional: true}, out: [n]}
      returns: out
      grid: ceil_div(n, 512)
  row_sums:
    sources: features.py
    language: triton
    architectures: 90
    signature: void(const float* x, float* out, int rows, int width, int pitch, int step)
    call:
      arrays: {x: {shape: [rows, width], strides: [pitch, step]}, out: [rows]}
      returns: out
      grid: rows
  double_described:
    sources: features.py
    language: triton
    signature: void(const float* x, float* out, int columns, int rows, int64_t pitch)
    constexpr: {ROWS: 16}
    specialize: []
    descriptors:
      x: {block: [ROWS, 32], padding: nan}
      out: {block: [ROWS, 32]}
    call:
      arrays: {x: {shape: [rows, columns], strides: [pitch, 1]}, out: [rows, columns]}
      returns: out
      grid: ceil_div(rows, 16)
  double_describing:
    sources: features.py
    language: triton
    architectures: 90
    signature: void(const float*, float*, int, int)
    specialize: {aligned: [x, out], required: true}
    call:
      arrays: {x: [rows, columns], out: [rows, columns]}
      returns: out
      requires: columns % 4 == 0
      grid: [ceil_div(rows, 16), ceil_div(columns, 32)]
  launched:
    sources: features.py
    language: triton
    architectures: 90
    entry: scale
    signature: void(const float* x, float* out, int n, float factor)
    constexpr: {SIZE: 1024}
    options: {num_ctas: $ctas, launch_cooperative_grid: $together, launch_pdl: $early}
    specialize: []
    call: {arrays: {x: [n], out: [n]}, returns: out, grid: "ceil_div(n, 1024)"}
  scale:
    sources: scale.cu
    signature: void(const float* x, float* out, int n, float factor)
    call:
      arrays: {x: [n], out: [n]}
      returns: out
      grid: ceil_div(n, 32)
      block: 32
      choose: way
    cases:
      - when: {way: triton, arch: 90}
        sources: features.py
        language: triton
        constexpr: {SIZE: 2048}
        call: {grid: "ceil_div(n, 2048)"}
  numbers:
    sources: features.py
    language: triton
    architectures: 90
    signature: >
      void(double* out, bool flag, int8_t small, int64_t large, uint64_t seed, double real,
      __half half)
  fetch:
    sources: features.py
    language: triton
    architectures: 90
    signature: void(const float* x, float* out)
    specialize: []
    descriptors: {x: {block: [16, 32], shape: [16, 32]}}
