# The source of everything.kernpack, which has every feature of format 2 but the device runtime, since
# that is NVIDIA's code. CUDA 13.0 and Triton 3.9 built it on x86-64, and its tuning results are a
# simulated device's. The package is never rebuilt, and this manifest must keep building.
package: everything
namespace: release2
using: stored
include: shared.yaml
sources: types.hpp
host_includes: types.hpp
architectures: [80-virtual, 90-real]
forms: [lto, ptx]
tuning: everything.tuning
options:
  system_include_dirs: .
  pre_includes: types.hpp

axes:
  block: [128, 32]
  way: [cuda, triton]

kernels:
  apply:
    sources: apply.cuh
    language: cuda
    signature: void(int* value)
    uses: steps
    globals: calls
    forms: [lto, ptx, cubin]
    defaults: {step: 3}
    prelink: {arch: 90, step: 5}

  pick:
    sources: pick.cuh
    signature: void(stored::Choices choices, int* out, int count)
    forms: native
    constants: {bytes: sizeof(stored::Choices)}
    call:
      arrays: {out: [count]}
      returns: out
      defaults: {count: 1}
      grid: "max(count, -count) + (~count & 0 | 0 ^ 0) - (!multiprocessors >> 1 << 1) / 1 % 2"
      block: "count < 0 || count >= 1 && count <= 64 && count != 0 ? min(1, bytes) : 2"
      requires: ["count > 0 == 1", "aligned(out, 1)", "max_shared_memory * 1 > 0"]
    cases:
      - when: {arch: 90}
        constants: {bytes: 2 * sizeof(stored::Choices)}
        call: {cluster: 1}

  shift:
    sources: ../tuned.cuh
    entry: tuning::shift<float, $block, 4>
    signature: void(const float* x, float* out, int rows, int width, long long pitch)
    forms: ptx
    only: {block: [128, 32]}
    call:
      arrays: {x: {shape: [rows, width], strides: [pitch, 1]}, out: [rows, width]}
      returns: out
      grid: rows
      block: $block
      requires: width % 4 == 0
      choose: block

  copy:
    sources: copy.cuh
    signature: void(const float* x, float* out, int rows)
    architectures: 90
    call: {arrays: {x: [rows, 32], out: [rows, 32]}, returns: out, grid: rows, block: 32}
    defaults: {way: triton}
    cases:
      - when: {way: triton}
        only: {way: triton}
        sources: copying.py
        language: triton
        constexpr: {SIZE: 32}
        specialize: {aligned: out}
        descriptors: {x: {block: [1, SIZE], padding: zero}}
