# A kernel and a slot, each with a file of its own.
package: demo
architectures: [80]
forms: lto
sources: declarations.cuh
axes:
  size: [1, 2]
kernels:
  fill: {sources: fill.cu, entry: fill<$size>, uses: value}
slots:
  value: {sources: value.cuh, function: value, signature: int(), impl: constant}
