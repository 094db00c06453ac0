// Links an expression from the command line into a packaged kernel:
//
//   custom_metric 'fabsf(a - b)'
#include <cuda_runtime_api.h>

#include <cstdio>
#include <string>

#include <pairs/kernels.hpp>

int main(int count, char** words) try {
  const std::string expression = count > 1 ? words[1] : "(a - b) * (a - b)";
  const auto code = kernpack::Code::source(
      "__device__ float pairs::metric(float a, float b) { return " + expression + "; }");
  const auto distance = pairs::distance({}, {.slots = {{"metric", code}}});

  struct Data {
    float a[3], b[3], result;
  };
  void* memory = nullptr;
  if (cudaMallocHost(&memory, sizeof(Data)) != cudaSuccess) {
    std::printf("No GPU, so nothing was launched. Linked for 9.0, the kernel has %zu bytes.\n",
                distance.link_for({9, 0}).size());
    return 0;
  }
  Data& data = *static_cast<Data*>(memory) = {{1, 2, 3}, {4, 6, 8}, 0};
  distance.launch({.grid = 1, .block = 32}, data.a, data.b, 3, &data.result);
  distance.check();
  std::printf("the sum of %s over (1, 2, 3) and (4, 6, 8) is %g\n", expression.c_str(),
              data.result);
  cudaFreeHost(memory);
  return 0;
} catch (const kernpack::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
