// Launch shapes, globals and device errors.
#include <numeric>

#include "gpu/on_gpu.hpp"

using kernpack::Form;
using Launch = OnGpu;

TEST_F(Launch, ATypedLauncherTakesTheDefaultOfItsArchitecture) {
  const Mapped<int> values(1, 7);
  const auto scale = fixture::scale<int>({.op = fixture::Op::negate});
  scale.launch({.grid = 1, .block = dim3(32)}, values.get(), 1);
  scale.check();
  EXPECT_EQ(values[0], hopper ? -21 : -14);
  EXPECT_EQ(scale.choice().values.at("factor"), hopper ? "3" : "2");
  EXPECT_EQ(scale.choice().architecture.name(), hopper ? "90a" : "75");
}

TEST_F(Launch, AModuleSharesItsGlobalsAndSeesAConstantThatTheHostSet) {
  for (const Form form : {Form::lto, Form::ptx}) {
    const auto add = fixture::add({}, {.form = form});
    const auto report = fixture::report({}, {.form = form});
    const Mapped<int> seen(1);
    add.global<int>("fixture::step").write(10);
    add.launch({.grid = 2, .block = 3});
    report.launch({}, seen.get());
    EXPECT_EQ(report.global<int>("fixture::total").read(), 60);
    EXPECT_EQ(seen[0], 60);
  }
}

TEST_F(Launch, AGlobalOfAnotherSizeOrNameIsRefused) {
  const auto add = fresh().kernel("add");
  EXPECT_THAT([&] { return add.global<double>("fixture::total").read(); },
              is_refused("has 4 bytes, not 8"));
  EXPECT_THAT([&] { return add.global<int>("total").read(); }, is_refused("Valid: fixture::total"));
}

TEST_F(Launch, ARaisedErrorReachesTheHostOnce) {
  for (const Form form : {Form::lto, Form::ptx}) {
    const auto guard = fixture::guard({}, {.form = form});
    guard.launch({.grid = {1, 2}, .block = 32}, 1, 2.5F);
    guard.check();
    guard.launch({.grid = {1, 2}, .block = 32}, 7, 2.1F);
    EXPECT_THAT(
        [&] { guard.check(); },
        testing::ThrowsMessage<kernpack::DeviceError>(testing::MatchesRegex(
            "guard.cuh:10: count is 7, over 2.1 .kernel 'guard', block 0,1,0, thread 5,0,0.")));
    guard.check();
  }
}

TEST_F(Launch, ADebugKernelIsCheckedAfterEachLaunch) {
  const auto guard = fixture::debug_guard();
  guard.launch({.grid = {1, 2}, .block = 32}, 1, 2.5F);
  EXPECT_THAT([&] { guard.launch({.grid = {1, 2}, .block = 32}, 7, 2.5F); },
              fails_with(kernpack::ErrorCode::device, "count is 7"));
}

TEST_F(Launch, DynamicSharedMemoryMayPass48Kilobytes) {
  constexpr int count = 15 << 10;
  const Mapped<int> values(count);
  std::iota(values.get(), values.get() + count, 0);
  const auto reverse = fixture::reverse();
  reverse.launch({.block = 256, .shared_memory = count * sizeof(int)}, values.get(), count);
  reverse.check();
  EXPECT_EQ(values[0], count - 1);
  EXPECT_GT(reverse.occupancy(256), reverse.occupancy(256, count * sizeof(int)));
}

TEST_F(Launch, ClustersHaveTheSizeAsked) {
  if (!hopper) GTEST_SKIP() << "the fixture's cluster kernel is for 9.0";
  const Mapped<int> size(1);
  for (const int blocks : {4, 16}) {
    fixture::cluster_size().launch({.grid = 16, .block = 32, .cluster = blocks}, size.get());
    fixture::cluster_size().check();
    EXPECT_EQ(size[0], blocks);
  }
}

TEST_F(Launch, ACooperativeGridSynchronises) {
  const Mapped<int> values(2);
  fixture::grid_sum().launch({.grid = 8, .block = 64, .cooperative = true}, values.get());
  fixture::grid_sum().check();
  EXPECT_EQ(values[1], 512);
}

TEST_F(Launch, AProgrammaticLaunchOverlapsTheKernelAhead) {
  if (!hopper) GTEST_SKIP() << "the fixture has no other architecture from 90 on";
  const Mapped<int> flag(2);
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);
  fixture::ready().preload();
  fixture::spin().launch({.stream = stream}, flag.get());
  fixture::ready().launch({.stream = stream, .programmatic = true}, flag.get(), short{7});
  fixture::spin().check(stream);
  EXPECT_EQ(flag[1], 7);
}

TEST_F(Launch, AttributesShowTheLaunchBounds) {
  EXPECT_EQ(doubling().attributes().max_block_size, 256);
}

// The tests named Refused* make the driver report errors, which compute-sanitizer would count.
TEST_F(Launch, RefusedArgumentsOfAReadyMadeKernelAreKnownFromTheDriver) {
  const Mapped<int> values(1);
  EXPECT_THAT([&] { fixture::ready().launch({}, values.get(), 7); }, is_refused("argument 2"));
  fixture::ready().launch({}, values.get(), short{7});
  fixture::ready().check();
  EXPECT_EQ(values[0], 7);
}

TEST_F(Launch, RefusedShapesAreNamed) {
  const Mapped<float> values(1);
  EXPECT_THAT([&] { doubling().launch({.block = 512}, values.get(), 1); },
              fails_with(kernpack::ErrorCode::driver, "block 512x1x1"));
}
