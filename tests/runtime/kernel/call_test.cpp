// Kernels that launch themselves, from C++ and from C.
#include <kernpack/kernpack.h>

#include <calls/kernels.hpp>

#include "runtime/fake_driver.hpp"

namespace {

using namespace kernpack;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

/// No fake kernel reads it.
template <class T>
T* array_at(std::uintptr_t address = 4096) {
  return reinterpret_cast<T*>(address);
}

class Calls : public WithFakeDriver {
 protected:
  Calls() {
    devices.run = [this](const FakeLaunch& launch) {
      const CUlaunchConfig& config = launch.config;
      shape = {config.gridDimX, config.blockDimX, config.sharedMemBytes, launch.cluster[0]};
      symbol = launch.kernel;
      stream = config.hStream;
      if (symbol.find("scale") != std::string::npos) factor = launch.argument<float>(4);
    };
  }

  [[nodiscard]] CallChoice choice_for(int count, std::uintptr_t address = 4096) const {
    return package.call("scale", {{"type", "f32"}})
        .choice(array_at<float>(address), nullptr, x, count, 1.0F);
  }

  Package package = Package::open(fixture_file("calls.kernpack"));
  float* x = array_at<float>();
  /// Of the latest launch: the grid, the block, the shared memory and the cluster.
  std::array<unsigned, 4> shape = {};
  std::string symbol;
  Stream stream = nullptr;
  float factor = 0;
};

TEST_F(Calls, DeduceTheRowAndFillInDefaults) {
  calls::call::scale(array_at<CUstream_st>(64), x, nullptr, x, 1024);
  EXPECT_THAT(shape, ElementsAre(4, 64, 1024, 0));
  EXPECT_EQ(std::pair(factor, stream), std::pair(1.5F, array_at<CUstream_st>(64)));
  auto* const coarse = array_at<__nv_bfloat16>();
  calls::call::scale({.block = 32}, nullptr, coarse, coarse, coarse, size_t{1024}, 2);
  EXPECT_THAT(shape, ElementsAre(4, 32, 512, 0));
  EXPECT_THAT(symbol, HasSubstr("__nv_bfloat16Li8"));
  EXPECT_EQ(factor, 2);
}

TEST_F(Calls, TryTheDefaultAndThenTheDeclaredOrder) {
  // Only one architecture serves this device, so choosing links nothing.
  use_device(1);
  EXPECT_EQ(choice_for(64).config.block.x, 64U);
  EXPECT_THAT(choice_for(63).reason, HasSubstr("(count = 63, $veclen = 4) is false"));
  EXPECT_THAT(choice_for(64, 4100).reason, HasSubstr("`aligned(x, $veclen)`"));
  EXPECT_EQ(choice_for(100'000).config.block.x, 128U);
  EXPECT_EQ(links(), 0U);
  EXPECT_THAT(choice_for(63).kernel.choice().values, Contains(Pair("veclen", "1")));
  EXPECT_EQ(devices.launches, 0);
}

TEST_F(Calls, NameTheConditionThatNoVariantMeets) {
  EXPECT_THAT([&] { calls::call::scale(nullptr, x, x, x, 200'000); },
              is_refused("`count <= $block * 1000` (count = 200000, $block = 128) is false"));
  EXPECT_THAT([&] { calls::call::scale({.veclen = 4}, nullptr, x, x, x, 7); },
              is_refused("`count % $veclen == 0` (count = 7, $veclen = 4) is false"));
  EXPECT_EQ(devices.launches, 0);
}

TEST_F(Calls, RefuseWhatDoesNotFit) {
  EXPECT_THAT([&] { calls::call::scale(nullptr, x, x, x, 1LL << 32); },
              is_refused("4294967296 does not fit the type of 'count'"));
  EXPECT_THAT([] { calls::call::tiled(nullptr, array_at<int>(), -2); },
              is_refused("-2 does not fit the type of 'count'"));
  EXPECT_THAT([&] { calls::call::scale(nullptr, x, x, x, -4); }, is_refused("cannot be -4"));
  EXPECT_THAT([&] { calls::call::scale(nullptr, x, x, nullptr, 4); }, is_refused("'out' is null"));
  EXPECT_THAT([&] { package.call("tiled")(nullptr, x, 4); }, is_refused("count"));
  EXPECT_THAT([&] { return package.call("numbers"); }, is_refused("has no `call`"));
  EXPECT_THAT([&] { return package.call("scale"); }, is_refused("'type'"));
  EXPECT_THAT([] { Call()(nullptr); }, is_refused("empty"));
  EXPECT_EQ(devices.launches, 0);
}

TEST_F(Calls, WithAnEmptyGridLinkAndLaunchNothing) {
  calls::call::scale<float>(nullptr, nullptr, nullptr, nullptr, 0);
  EXPECT_EQ(std::pair(devices.launches.load(), devices.loaded.load()), std::pair(0, 0));
}

TEST_F(Calls, HaveTheGeometryAndConstantsOfTheArchitectureThatRuns) {
  calls::call::tiled(nullptr, array_at<int>(), 200);
  EXPECT_THAT(shape, ElementsAre(4, 64, FakeDevices::max_shared_memory, 1));
  // The code for sm_90 takes only even counts.
  calls::call::tiled(nullptr, array_at<int>(), 201);
  EXPECT_THAT(shape, ElementsAre(13, 16, 0, 0));
  use_device(1);
  calls::call::tiled(nullptr, array_at<int>(), 200);
  EXPECT_THAT(shape, ElementsAre(13, 16, 0, 0));
}

TEST_F(Calls, ReadTheMembersOfAStruct) {
  calls::Gather job = {};
  job.from = job.to = x;
  job.size = {1000, 8};
  job.corner[1][2] = 7;
  calls::call::gather(nullptr, job);
  EXPECT_EQ(shape[0], 2U * FakeDevices::multiprocessors);
  job.corner[1][2] = 8;
  EXPECT_THAT([&] { calls::call::gather(nullptr, job); },
              is_refused("(job.corner[1][2] = 8, job.size.y = 8) is false"));
}

TEST_F(Calls, TakeASizeThatIsNoParameterLast) {
  calls::call::split(nullptr, x, array_at<float4>(), array_at<long long>(), 5);
  EXPECT_EQ(shape[0], 5U);
  EXPECT_THAT([&] { package.call("split")(nullptr, x, x, x); }, is_refused("4 arguments"));
  EXPECT_THAT([&] { package.call("split")(nullptr, x, x, x, 1LL << 31); },
              is_refused("the grid cannot be 2147483648"));
}

TEST_F(Calls, LinkACallersCodeOnceForEachVariant) {
  const Code code = Code::source("__device__ float f(float x) { return -x; }", "f");
  const Call own = package.call("scale", {{"type", "f32"}}, {.slots = {{"shape", code}}});
  for (const int count : {8, 7, 8, 7}) own(nullptr, x, x, x, count, 1.0F);
  EXPECT_EQ(std::pair(links(), devices.launches.load()), std::pair(std::uint64_t{2}, 4));
}

TEST_F(Calls, ConstantsNeedNoLinkAndADeviceOnlyIfTheyDiffer) {
  const Kernel tiled = package.kernel("tiled");
  EXPECT_EQ(tiled.constant("least"), INT64_MIN);
  EXPECT_EQ(tiled.constant("tile", {8, 9}), 16);
  EXPECT_EQ(package.kernel("scale", {{"type", "bf16"}, {"veclen", 8}}).constant("bytes"), 16);
  EXPECT_EQ(devices.launches + devices.loaded, 0);
  EXPECT_EQ(tiled.constant("tile"), 64);
  use_device(1);
  EXPECT_EQ(tiled.constant("tile"), 16);
  EXPECT_EQ(links(), 0U);
  EXPECT_THAT([&] { return tiled.constant("tiles"); }, is_refused("did you mean 'tile'?"));
}

TEST_F(Calls, ThePackageReportsWhatAnyOfItsKernelsRaised) {
  EXPECT_NO_THROW(package.check());
  devices.run = [](const FakeLaunch& launch) { *launch.variable("kernpack_device_error") = 1; };
  package.call("tiled")(nullptr, x, std::uint8_t{13});
  EXPECT_THAT([&] { package.check(); }, fails_with(ErrorCode::device, "'tiled'"));
  EXPECT_NO_THROW(package.check());
}

TEST_F(Calls, WorkFromC) {
  kernpack_package* opened = nullptr;
  ASSERT_EQ(kernpack_package_open(fixture_file("calls.kernpack").c_str(), &opened), KERNPACK_OK);
  kernpack_call* call = nullptr;
  ASSERT_EQ(kernpack_package_call(opened, "tiled", nullptr, 0, nullptr, &call), KERNPACK_OK);
  const unsigned char count = 33;
  const void* const arguments[] = {static_cast<const void*>(&x), &count};
  const size_t sizes[] = {sizeof x, sizeof count};
  EXPECT_EQ(kernpack_call_launch(call, nullptr, arguments, sizes, 2), KERNPACK_OK);
  EXPECT_THAT(shape, ElementsAre(3, 16, 0, 0));
  EXPECT_EQ(kernpack_call_launch(call, nullptr, arguments, sizes, 1), KERNPACK_INVALID_ARGUMENT);
  EXPECT_EQ(kernpack_call_launch(nullptr, nullptr, arguments, sizes, 2), KERNPACK_INVALID_ARGUMENT);

  kernpack_kernel* kernel = nullptr;
  kernpack_launch_config config = {.size = sizeof config};
  ASSERT_EQ(kernpack_call_choice(call, arguments, sizes, 2, &kernel, &config), KERNPACK_OK);
  long long tile = 0;
  EXPECT_EQ(kernpack_kernel_constant(kernel, "tile", nullptr, &tile), KERNPACK_OK);
  EXPECT_EQ(tile, 16);
  shape = {};
  EXPECT_EQ(kernpack_kernel_launch(kernel, &config, arguments, sizes, 2), KERNPACK_OK);
  EXPECT_THAT(shape, ElementsAre(3, 16, 0, 0));
  EXPECT_EQ(kernpack_package_check(opened, nullptr), KERNPACK_OK);
  kernpack_kernel_release(kernel);
  kernpack_call_release(call);
  kernpack_package_release(opened);
}

}  // namespace
