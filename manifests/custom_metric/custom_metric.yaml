# A kernel whose metric callers may replace at run time.
package: pairs
sources: metric.cuh

kernels:
  distance:
    sources: distance.cuh
    entry: pairs::distances
    signature: void(const float* a, const float* b, int count, float* result)
    uses: metric

slots:
  metric:
    function: pairs::metric
    signature: float(float, float)
    open: true
