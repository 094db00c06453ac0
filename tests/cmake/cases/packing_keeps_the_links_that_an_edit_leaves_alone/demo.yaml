# Two prelinked kernels, each with a slot of its own.
package: demo
architectures: [80]
forms: lto
kernels:
  fill: {sources: fill.cu, entry: fill<first>, uses: first, prelink: all}
  refill: {sources: fill.cu, entry: fill<second>, uses: second, prelink: all}
slots:
  first: {sources: first.cuh, function: first, signature: int(), impl: one}
  second: {sources: second.cuh, function: second, signature: int(), impl: two}
sources: declarations.cuh
