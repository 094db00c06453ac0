// What a Kernel and a LaunchConfig take.
#include "runtime/fake_driver.hpp"

namespace {

using namespace kernpack;
using Values = WithFakeDriver;

TEST_F(Values, AnIntegerIsNoFloatAndTheReverse) {
  const Kernel guard = fresh().kernel("guard");
  EXPECT_THAT([&] { guard.launch({}, 1, 2); },
              is_refused("must be a floating-point number, but is an integer"));
  EXPECT_THAT([&] { guard.launch({}, 1.0F, 2.0F); },
              is_refused("must be an integer, but is a floating-point number"));
  EXPECT_EQ(devices.launches, 0);
  guard.launch({}, 1U, 2.0F);
  scale(fresh()).launch({}, CUdeviceptr{0}, Route::lto);
  EXPECT_EQ(devices.launches, 2);
}

TEST_F(Values, AnEmptyKernelIsRefusedUntilItIsAssigned) {
  Kernel kernel;
  EXPECT_FALSE(kernel);
  EXPECT_THAT([&] { launch(kernel); }, is_refused("is empty"));
  EXPECT_THAT([&] { return kernel.name(); }, is_refused("is empty"));
  EXPECT_THAT([&] { kernel.check(); }, is_refused("is empty"));
  EXPECT_THAT([&] { return prefetch({kernel}); }, is_refused("is empty"));
  kernel = scale(fresh());
  EXPECT_TRUE(kernel);
  launch(kernel);
}

TEST_F(Values, SharedMemoryIsAnyIntegerAndActsAsASize) {
  const int words = 4;
  LaunchConfig config{.shared_memory = words};
  config.shared_memory *= sizeof(int);
  const size_t* const bytes = &config.shared_memory;
  EXPECT_EQ(*bytes + config.shared_memory, 32U);
  config.shared_memory = -words;
  EXPECT_THAT([&] { scale(fresh()).launch(config, static_cast<float*>(nullptr), 0); },
              fails_with(ErrorCode::driver, "bytes of dynamic shared memory"));
}

}  // namespace
