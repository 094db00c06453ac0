# IR for the oldest architecture links for every later device, so one wheel serves them all.
package: axpy
architectures: 75

axes:
  type:
    f32: {T: float}
    f64: {T: double}

kernels:
  update:
    sources: update.cuh
    entry: update<$T>
    signature: void(size_t, $T, const $T*, $T*)
