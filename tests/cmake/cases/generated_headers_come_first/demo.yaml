# One kernel needs the generated headers, and the other does not.
package: demo
forms: lto
kernels:
  fill: {sources: fill.cu}
  sum: {sources: [own.h, passed_on.h, by_target.h, sum.cu]}
