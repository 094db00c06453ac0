# The search kernel with one metric each from CUDA C++, LLVM IR and Python. All three are inlined.
package: polyglot
sources: slots.cuh
options: {include_dirs: ../search}

axes:
  metric: [l2, l1, chebyshev]

kernels:
  scan:
    sources: scan.cuh
    entry: search::scan<float, 128, 2, true>
    signature: void(const float*, const float*, const unsigned*, int, int, int, float*, int*)
    uses: [metric, filter, finish]

slots:
  metric:
    function: search::metric
    signature: float(float, float, float)
    cases:
      - {when: {metric: l2}, sources: functions.cuh, impl: search::metric_l2}
      - {when: {metric: l1}, sources: l1.ll, impl: l1}
      - {when: {metric: chebyshev}, sources: chebyshev.py, impl: chebyshev}
  filter:
    sources: functions.cuh
    function: search::filter
    signature: bool(const unsigned*, int)
    impl: search::filter_none
  finish:
    sources: functions.cuh
    function: search::finish
    signature: float(float)
    impl: search::finish_identity
