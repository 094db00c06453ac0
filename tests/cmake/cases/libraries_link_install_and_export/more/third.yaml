# Its header includes a file that lies beside it.
package: third
forms: lto
host_includes: count.hpp
kernels:
  fill: {sources: [count.hpp, ../fill.cu], signature: void(Count*)}
