// What reaches the driver, launches that it refuses at first, and code that it will not load.
#include "runtime/fake_driver.hpp"

/// In per_thread.cpp.
void launch_with_the_switch(const kernpack::Kernel& scale);

namespace {

using namespace kernpack;
using Launches = WithFakeDriver;

TEST_F(Launches, PassTheirShapeAndArguments) {
  float value = 0;
  devices.run = [&](const FakeLaunch& launch) {
    const CUlaunchConfig& shape = launch.config;
    EXPECT_THAT((std::array{shape.gridDimX, shape.gridDimY, shape.gridDimZ, shape.blockDimX,
                            shape.blockDimY, shape.blockDimZ, shape.sharedMemBytes}),
                testing::ElementsAre(2, 3, 4, 32, 5, 1, 64));
    *launch.argument<float*>(0) = static_cast<float>(launch.argument<int>(1));
  };
  scale(fresh()).launch({.grid = {2, 3, 4}, .block = {32, 5}, .shared_memory = 64}, &value, 7);
  EXPECT_EQ(value, 7);
}

TEST_F(Launches, AnArgumentOfAnotherSizeIsNamed) {
  EXPECT_THAT([] { scale(fresh()).launch({}, nullptr, 1.0); },
              is_refused("argument 2 ('count') of kernel 'scale'"));
}

TEST_F(Launches, GetAsMuchSharedMemoryAsTheDeviceHas) {
  const Kernel add = fresh().kernel("add");
  add.launch({.shared_memory = FakeDevices::max_shared_memory});
  add.launch({.shared_memory = 50'000});
  EXPECT_EQ(devices.launches, 2);
  EXPECT_THAT([&] { add.launch({.shared_memory = 300'000}); },
              fails_with(ErrorCode::driver, "300000 bytes of dynamic shared memory"));
}

TEST_F(Launches, GetClustersOfUpToSixteenBlocks) {
  std::array<unsigned, 3> cluster = {};
  devices.run = [&](const FakeLaunch& launch) { cluster = launch.cluster; };
  const Kernel add = fresh().kernel("add");
  add.launch({.grid = {8, 8}, .cluster = {4, 4}});
  EXPECT_THAT(cluster, testing::ElementsAre(4, 4, 1));
  EXPECT_THAT([&] { add.launch({.grid = {8, 8}, .cluster = {8, 4}}); },
              fails_with(ErrorCode::driver, "cannot launch kernel 'add'"));
}

TEST_F(Launches, WithoutNvJitLinkTheDriverLinks) {
  set("KERNPACK_NVJITLINK", "none");
  for (const Form form : {Form::cubin, Form::ptx}) {
    const Choice choice = scale(fresh(), "keep", {.form = form}).choice();
    EXPECT_TRUE(choice.route == Route::driver && choice.form == form);
  }
}

TEST_F(Launches, APrelinkedKernelLooksForNoLinker) {
  set("KERNPACK_NVJITLINK", path("absent"));
  const Kernel kernel = fresh().kernel("scale", {{"type", "f32"}, {"factor", 5}, {"op", "negate"}});
  prefetch({kernel}).get();
  EXPECT_EQ(kernel.choice().route, Route::prelinked);
  EXPECT_THAT([] { launch(scale(fresh())); }, fails_with(ErrorCode::missing_library, "absent"));
}

TEST_F(Launches, ABackgroundLinkHoldsThePrimaryContextForItsWhileOnly) {
  int held = 0;
  devices.on_load = [&] {
    held = devices.retained;
    return CUDA_SUCCESS;
  };
  prefetch({scale(fresh())}).get();
  EXPECT_EQ(held, 1);
  EXPECT_EQ(devices.retained, 0);
}

TEST_F(Launches, CodeThatTheDriverRefusesLosesToTheNextRouteAndIsNotCached) {
  int loads = 0;
  devices.on_load = [&] { return loads++ == 0 ? CUDA_ERROR_NO_BINARY_FOR_GPU : CUDA_SUCCESS; };
  EXPECT_EQ(scale(fresh()).choice().form, Form::cubin);
  EXPECT_EQ(scale(fresh()).choice().route, Route::lto);
}

TEST_F(Launches, ACachedEntryThatTheDriverRefusesIsLinkedAgain) {
  EXPECT_EQ(scale(fresh()).choice().route, Route::lto);
  int loads = 0;
  devices.on_load = [&] { return loads++ == 0 ? CUDA_ERROR_INVALID_IMAGE : CUDA_SUCCESS; };
  EXPECT_EQ(scale(fresh()).choice().route, Route::lto);
}

TEST_F(Launches, AFaultOfTheDriverItselfTriesNoOtherRoute) {
  devices.on_load = [] { return CUDA_ERROR_OUT_OF_MEMORY; };
  EXPECT_THAT([] { launch(scale(fresh())); }, fails_with(ErrorCode::driver, "injected fault"));
  EXPECT_EQ(links(), 1U);
}

TEST_F(Launches, ABlockPastTheLaunchBoundIsToldTheBound) {
  devices.attributes[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 256;
  devices.on_launch = [](auto&) { return CUDA_ERROR_INVALID_VALUE; };
  EXPECT_THAT([] { fresh().kernel("add").launch({.block = {32, 16}}); },
              fails_with(ErrorCode::driver, "launch bound of its code for sm_90a is 256 threads"));
}

TEST_F(Launches, ANullStreamIsTheThreadsOwnOnlyInFilesWithTheSwitch) {
  devices.on_launch = [](const CUlaunchConfig& config) {
    return config.hStream == CU_STREAM_PER_THREAD ? CUDA_SUCCESS
                                                  : CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  };
  const Kernel kernel = scale(fresh());
  EXPECT_THAT([&] { launch(kernel); },
              fails_with(ErrorCode::driver, "define KERNPACK_PER_THREAD_DEFAULT_STREAM"));
  launch_with_the_switch(kernel);
  EXPECT_EQ(devices.launches, 1);
}

TEST_F(Launches, ALimitOnSharedMemoryThatTheCallerLoweredIsRaisedAgain) {
  auto& limit = devices.attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES];
  const Kernel add = fresh().kernel("add");
  add.launch({.shared_memory = 60000});
  EXPECT_NE(add.handle(), nullptr);
  limit = 100;
  add.launch({.shared_memory = 60000});
  EXPECT_EQ(limit, 60000);
}

TEST_F(Launches, AKernelsOwnLargeClusterIsAllowed) {
  int allowed = -1;
  devices.on_launch = [&](auto&) {
    allowed = devices.attributes[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED];
    return CUDA_SUCCESS;
  };
  devices.attributes[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = 4;
  devices.attributes[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH] = 1;
  for (const int height : {2, 4}) {
    devices.attributes[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT] = height;
    fresh().kernel("add").launch({.grid = {4, 4}});
    EXPECT_EQ(allowed, height == 4 ? 1 : 0);
  }
}

}  // namespace
