// Calls, with real kernels.
#include <calls/kernels.hpp>

#include "gpu/on_gpu.hpp"

namespace {

using GpuCalls = OnGpu;

TEST_F(GpuCalls, EachVariantCoversItsArrayAndNoMore) {
  for (const int count : {0, 1, 4, 255, 1024, 100'000}) {
    for (const int shift : {0, 1}) {
      const Mapped<float> x(count + 2, 2);
      const Mapped<float> out(count + 1, -1);
      calls::call::scale(nullptr, x.get() + shift, nullptr, out.get(), count);
      ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
      EXPECT_EQ(std::count(out.get(), out.get() + count + 1, 3.0F), count);
    }
  }
}

TEST_F(GpuCalls, TheConstantsAreThoseOfTheCodeThatRuns) {
  const Mapped<int> out(200);
  const kernpack::Call tiled = calls::package().call("tiled");
  for (const std::uint8_t count : {std::uint8_t{200}, std::uint8_t{199}}) {
    tiled(nullptr, out.get(), count);
    calls::package().check();
    EXPECT_EQ(out[count - 1], tiled.choice(out.get(), count).kernel.constant("tile"));
    EXPECT_TRUE(!hopper || out[0] == (count == 200 ? 64 : 16));
  }
  tiled(nullptr, out.get(), std::uint8_t{13});
  EXPECT_THAT([] { calls::package().check(); },
              fails_with(kernpack::ErrorCode::device, "13 is unlucky"));
}

TEST_F(GpuCalls, AFirstCallAndAConstantWorkUnderGraphCapture) {
  const auto package = kernpack::Package::open(fixture_file("calls.kernpack"));
  const Mapped<int> out(8);
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  const long long tile = package.kernel("tiled").constant("tile");
  package.call("tiled")(stream, out.get(), std::uint8_t{8});
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  EXPECT_EQ(out[7], 0);
  cudaGraphExec_t ready = nullptr;
  ASSERT_EQ(cudaGraphInstantiate(&ready, graph), cudaSuccess);
  cudaGraphLaunch(ready, stream);
  package.check(stream);
  EXPECT_EQ(out[7], tile);
  cudaGraphExecDestroy(ready);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}

}  // namespace
