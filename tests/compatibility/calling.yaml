# The source of calling.kernpack, which has calls, constants and layouts.
package: calling
sources: calling.cuh
architectures: 80
forms: [native, ptx]

axes:
  type:
    f32: {T: float, step: [4, 1]}
    i32: {T: int, step: 1}

kernels:
  fill:
    sources: calling.cuh
    entry: fill<$T, $step>
    signature: void($T* out, int count, float value)
    constants: {bytes: "sizeof($T) * $step"}
    call:
      arrays: {out: [count]}
      returns: out
      defaults: {value: 2.5}
      grid: ceil_div(count, 32 * $step)
      block: 32
      shared_memory: bytes
      requires: ["count % $step == 0 && aligned(out, $step)"]
      choose: step
    cases:
      - when: {type: i32}
        call: {block: "min(64, max_shared_memory)", cooperative: false, programmatic: false}

  first_column:
    sources: calling.cuh
    call:
      arrays:
        matrix.values: {shape: ["matrix.size[0]", "matrix.size[1]"], strides: [matrix.pitch, 1]}
        bias: {shape: [], optional: true}
        out: ["matrix.size[0]"]
      returns: out
      grid: ["matrix.size[0]", 1]
      block: 1
