// A stored package with calls and constants, and their users in C++ and C.
#include <cuda_runtime_api.h>
#include <kernpack/kernpack.h>

#include <calling/kernels.hpp>

#include "support/sandbox.hpp"

namespace {

using Calling = Sandbox;

TEST_F(Calling, HasItsConstantsAndCallsWithoutAGpu) {
  const kernpack::Kernel fill = calling::package().kernel("fill", {{"type", "f32"}, {"step", 4}});
  EXPECT_EQ(fill.constant("bytes"), 16);
  EXPECT_EQ(fill.constant("bytes", kernpack::Capability{8, 6}), 16);
  EXPECT_FALSE(kernpack::Call());
  EXPECT_TRUE(calling::package().call("first_column"));
  EXPECT_THAT([] { calling::call::fill<int>(nullptr, nullptr, 1LL << 40); },
              is_refused("does not fit"));
}

TEST_F(Calling, IsCalledFromCppAndC) {
  float* out = nullptr;
  if (cudaMallocHost(reinterpret_cast<void**>(&out), 8 * sizeof(float)) != cudaSuccess)
    GTEST_SKIP() << "there is no GPU";
  calling::call::fill(nullptr, out, 8);
  calling::call::fill({.step = 1}, nullptr, out, 4, 1.0F);
  const kernpack::Call fill = calling::package().call("fill", {{"type", "f32"}});
  fill(nullptr, out, 3, 7.0F);
  const kernpack::CallChoice choice = fill.choice(out, 3, 7.0F);
  EXPECT_EQ(choice.kernel.constant("bytes"), choice.config.shared_memory);
  EXPECT_FALSE(choice.reason.empty());

  const int count = 1;
  const float value = 9;
  const void* const arguments[] = {static_cast<const void*>(&out), &count, &value};
  const size_t sizes[] = {sizeof out, sizeof count, sizeof value};
  fill.launch_raw(nullptr, arguments, sizes, 3);
  EXPECT_EQ(fill.choice_raw(arguments, sizes, 3).config.block.x, 32U);
  calling::package().check();
  EXPECT_THAT(std::vector(out, out + 8), testing::ElementsAre(9, 7, 7, 1, 2.5, 2.5, 2.5, 2.5));

  kernpack_package* package = nullptr;
  kernpack_package_open(KERNPACK_SOURCE "/tests/compatibility/calling.kernpack", &package);
  const kernpack_axis_value row = {"type", "f32"};
  kernpack_call* call = nullptr;
  ASSERT_EQ(kernpack_package_call(package, "fill", &row, 1, nullptr, &call), KERNPACK_OK);
  out[0] = 0;
  EXPECT_EQ(kernpack_call_launch(call, nullptr, arguments, sizes, 3), KERNPACK_OK);
  EXPECT_EQ(kernpack_package_check(package, nullptr), KERNPACK_OK);
  EXPECT_EQ(out[0], 9);
  kernpack_kernel* kernel = nullptr;
  kernpack_launch_config config = {.size = sizeof config};
  ASSERT_EQ(kernpack_call_choice(call, arguments, sizes, 3, &kernel, &config), KERNPACK_OK);
  long long bytes = 0;
  EXPECT_EQ(kernpack_kernel_constant(kernel, "bytes", "8.0", &bytes), KERNPACK_OK);
  EXPECT_EQ(bytes, 4);
  kernpack_kernel_release(kernel);
  kernpack_call_release(call);
  kernpack_package_release(package);
  cudaFreeHost(out);
}

}  // namespace
