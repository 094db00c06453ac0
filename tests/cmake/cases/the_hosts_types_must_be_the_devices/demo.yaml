# A kernel whose parameter's type depends on a define.
package: demo
forms: lto
host_includes: real.hpp
options: {defines: {WIDE: 1}}
kernels:
  fill: {sources: fill.cu, signature: void(Real*)}
