# One kernel in one form, which costs one run of nvcc.
package: demo
forms: lto
kernels:
  fill: {sources: fill.cu}
