// The native form runs with the driver alone, as machine code and as PTX.
#include "gpu/on_gpu.hpp"

namespace {

using kernpack::Form;
using kernpack::Route;

class Native : public OnGpu {
 protected:
  void SetUp() override {
    OnGpu::SetUp();
    if (!hopper) GTEST_SKIP() << "the routes are those of a 9.0 device";
    set("KERNPACK_NVJITLINK", "none");
  }

  kernpack::Package package = kernpack::Package::open(fixture_file("native.kernpack"));
};

TEST_F(Native, APrelinkedCombinationWithSlotsRunsAndTheRestAreLinked) {
  const auto whole = package.kernel("scale", {{"factor", 3}, {"op", "negate"}});
  EXPECT_EQ(apply(whole, 4), -12);
  EXPECT_EQ(whole.choice().form, Form::native);
  EXPECT_EQ(whole.choice().route, Route::prelinked);
  set("KERNPACK_NVJITLINK", std::nullopt);
  const auto linked = package.kernel("scale", {{"factor", 3}, {"op", "keep"}});
  EXPECT_EQ(apply(linked, 4), 12);
  EXPECT_EQ(linked.choice().form, Form::lto);
}

TEST_F(Native, PtxGoesToTheDriverWithItsModulesGlobals) {
  const auto add = package.kernel("add");
  add.global<int>("fixture::step").write(5);
  add.launch({.grid = 1, .block = 4});
  const Mapped<int> total(1);
  const auto report = package.kernel("report");
  report.launch({.grid = 1, .block = 1}, total.get());
  report.check();
  EXPECT_EQ(total[0], 20);
  EXPECT_EQ(add.choice().form, Form::native);
  EXPECT_EQ(add.choice().route, Route::driver);
}

TEST_F(Native, EachVariantFindsItsOwnConstants) {
  for (const int factor : {2, 3}) {
    const Mapped<int> value(1, 3);
    const auto look_up = package.kernel("look_up", {{"factor", factor}});
    look_up.launch({.grid = 1, .block = 1}, value.get());
    look_up.check();
    EXPECT_EQ(value[0], 3 * factor);
  }
}

TEST_F(Native, TheDriverAssemblesWithTheKernelsFlags) {
  EXPECT_GT(package.kernel("free").attributes().registers, 32);
  const auto limited = package.kernel("limited");
  EXPECT_LE(limited.attributes().registers, 32);
  const Mapped<float> values(65, 2);
  limited.launch({.grid = 1, .block = 1}, values.get());
  limited.check();
  EXPECT_EQ(values[64], 256);
}

TEST_F(Native, DeviceErrorsArrive) {
  for (const char* name : {"guard", "finished_guard"}) {
    const auto guard = package.kernel(name);
    guard.launch({.grid = {1, 2}, .block = 32}, 7, 2.5F);
    EXPECT_THAT([&] { guard.check(); },
                testing::ThrowsMessage<kernpack::DeviceError>(testing::HasSubstr("count is 7")));
  }
}

}  // namespace
