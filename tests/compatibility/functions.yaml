# The source of functions.kernpack, which has the feature slot-functions.
package: functions
namespace: old::kernels
using: old::detail
sources: functions.cuh
architectures: 80
forms: lto

axes:
  step: [3, 5, 7]

kernels:
  apply: {sources: functions.cuh, entry: apply<int>, signature: void(int*), uses: steps, only: {step: [3, 5]}}

slots:
  steps:
    open: true
    functions:
      - {function: first, signature: int(int), impl: add<$step>}
      - {function: second, signature: int(int), impl: multiply<$step>}
