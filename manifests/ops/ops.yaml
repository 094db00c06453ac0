# Four operations that need no host code: each kernel's `call` says how it is launched.
package: ops
architectures: 75
host_includes: [cuda_bf16.h, cuda_fp16.h]
tuning: ops.tuning

axes:
  type:
    f32: {T: float, veclen: [4, 1]}
    f16: {T: __half, veclen: [8, 1]}
    bf16: {T: __nv_bfloat16, veclen: [8, 1]}
  block: [256, 64, 128, 512, 1024]
  activation: [gelu, relu, silu]

kernels:
  rms_norm:
    sources: rms_norm.cuh
    entry: ops::rms_norm<$T, $block, $veclen>
    signature: void(const $T* x, const $T* weight, $T* out, int rows, int width, float epsilon)
    constants: {scratch: "sizeof(ops::Scratch<$T, $block>)"}
    prelink: {block: 256, arch: [80, 90]}
    call:
      arrays: {x: [rows, width], weight: [width], out: [rows, width]}
      returns: out
      defaults: {epsilon: 1e-6}
      grid: rows
      block: $block
      shared_memory: scratch
      requires: ["width % $veclen == 0", "aligned(x, $veclen)", "aligned(out, $veclen)"]
      choose: [block, veclen]

  softmax:
    sources: softmax.cuh
    entry: ops::softmax<$T, $block>
    signature: void(const $T* x, $T* out, int rows, int width, long long pitch)
    call:
      arrays:
        x: {shape: [rows, width], strides: [pitch, 1]}
        out: [rows, width]
      returns: out
      grid: "width == 0 ? 0 : rows"
      block: $block
      choose: block

  activate:
    sources: activate.cuh
    entry: ops::activate<$T, $veclen>
    signature: void(const $T* x, const $T* bias, $T* out, int rows, int width)
    uses: activation
    defaults: {activation: gelu}
    call:
      arrays:
        x: [rows, width]
        bias: {shape: [width], optional: true}
        out: [rows, width]
      returns: out
      grid: min(ceil_div(rows * width, $block * $veclen), 32 * multiprocessors)
      block: $block
      requires:
        - width % $veclen == 0
        - aligned(x, $veclen) && aligned(bias, $veclen) && aligned(out, $veclen)
      choose: [block, veclen]

  matvec:
    sources: matvec.cuh
    entry: ops::matvec<$T, $veclen>
    signature: void(const $T* a, const $T* x, $T* out, int rows, int width, long long pitch)
    call:
      arrays:
        a: {shape: [rows, width], strides: [pitch, 1]}
        x: [width]
        out: [rows]
      returns: out
      # One warp for each row.
      grid: ceil_div(rows, $block / 32)
      block: $block
      requires:
        - width % $veclen == 0 && pitch % $veclen == 0
        - aligned(a, $veclen) && aligned(x, $veclen)
      choose: [block, veclen]

slots:
  activation:
    sources: activation.cuh
    function: ops::activation
    signature: float(float)
    impl: ops::$activation
    open: true
