# specialized.kernpack was built from this with Triton 3.6.
package: specialized
architectures: [80, 90]
options: {num_stages: 2}
kernels:
  gather:
    sources: specialized.py
    language: triton
    signature: void(const float* table, const float* bias, float* out, int rows, int step, int pitch)
    constexpr: {SIZE: 32}
    options:
      num_warps: 2
      num_ctas: 1
      maxnreg: 128
      launch_pdl: false
      launch_cooperative_grid: true
      enable_fp_fusion: true
      enable_reflect_ftz: true
    specialize:
      - {aligned: [bias, out], one: step}
      - {aligned: out, required: true}
    descriptors:
      table: {block: [SIZE, 32], shape: [rows, 32], strides: [pitch, 1], padding: nan}
    call:
      arrays:
        table: {shape: [rows, 32], strides: [pitch, 1]}
        bias: {shape: [32], strides: [step], optional: true}
        out: [rows, 32]
      defaults: {step: 1}
      grid: ceil_div(rows, 32)
