# Two kernels of one source, with no `module`.
package: demo
forms: lto
kernels:
  fill: {sources: fill.cu}
  drain: {sources: fill.cu}
