// Requests, routes and launches, on a fake driver and the real nvJitLink.
#include <fixture/kernels.hpp>

#include "base/text.hpp"
#include "runtime/fake_driver.hpp"

namespace {

using namespace kernpack;
using testing::HasSubstr;
using Kernels = WithFakeDriver;

bool nvjitlink_is_loaded() {
  return detail::contains(detail::join(detail::loaded_libraries()), "libnvJitLink");
}

TEST_F(Kernels, AnUnknownNameListsTheValidOnes) {
  const auto request = [](const char* name, const std::vector<AxisValue>& values) {
    return [=] { return fresh().kernel(name, values); };
  };
  EXPECT_THAT(request("scal", {}), is_refused("did you mean 'scale'? Valid: scale, add"));
  EXPECT_THAT(request("scale", {{"typ", "f32"}}), is_refused("Valid: type, factor, op"));
  EXPECT_THAT(request("scale", {{"factor", 4}}),
              is_refused("unknown value '4' for axis 'factor'. Valid: 2, 3, 5"));
  EXPECT_THAT(request("scale", {{"type", "f32"}}),
              is_refused("needs a value for axis 'op'. Valid: keep, negate"));
  EXPECT_THAT(request("scale", {{"op", "keep"}, {"op", "keep"}}), is_refused("given twice"));
  EXPECT_THAT(request("scale", {{"type", "i32"}, {"factor", 5}, {"op", "keep"}}),
              is_refused("does not offer type=i32 with factor=5. Valid for factor here: 2, 3"));
  EXPECT_THAT([] { return fixture::scale<int>({.factor = 4, .op = fixture::Op::keep}); },
              is_refused("Valid: 2, 3, 5"));
  EXPECT_THAT([] { return fixture::scale<int>({.op = static_cast<fixture::Op>(9)}); },
              is_refused("Valid: keep, negate"));
}

TEST_F(Kernels, ALaunchByNameChecksCountAndSizes) {
  const auto kernel = scale(fresh());
  float* const values = nullptr;
  EXPECT_THAT([&] { kernel.launch({}, values); }, is_refused("takes 2 arguments, but got 1"));
  EXPECT_THAT([&] { kernel.launch({}, values, size_t{1}); },
              is_refused("must have 4 bytes, but has 8"));
  EXPECT_THAT([&] { kernel.launch({.grid = 1LL << 32}, values, 1); },
              fails_with(ErrorCode::driver, "grid 4294967296x1x1"));
  EXPECT_EQ(devices.launches, 0);
}

TEST_F(Kernels, OneKernelServesDevicesOfDifferentArchitectures) {
  const auto kernel = scale(fresh());
  for (const auto& [device, number, factor] :
       {std::tuple(0, 90, "3"), {1, 86, "2"}, {0, 90, "3"}}) {
    use_device(device);
    launch(kernel);
    EXPECT_EQ(devices.launched_code, number);
    EXPECT_EQ(kernel.choice().values.at("factor"), factor);
  }
  EXPECT_EQ(links(), 2U);
}

TEST_F(Kernels, RequestsThatMeanTheSameShareOneLibraryAsDoTheKernelsOfAModule) {
  const auto package = fresh();
  EXPECT_EQ(scale(package).handle(),
            package.kernel("scale", {{"type", "f32"}, {"factor", 3}, {"op", "keep"}}).handle());
  EXPECT_NE(package.kernel("add").handle(), nullptr);
  EXPECT_NE(package.kernel("report").handle(), nullptr);
  EXPECT_EQ(devices.loaded, 2);
}

TEST_F(Kernels, NothingIsUnloadedBehindALiveKernel) {
  std::optional<Kernel> kernel = scale(fresh());
  launch(*kernel);
  EXPECT_EQ(devices.loaded, 1);
  kernel.reset();
  EXPECT_EQ(devices.loaded, 0);
}

TEST_F(Kernels, ADeviceThatNothingServesGetsEachReason) {
  devices.capabilities[0] = {12, 0};
  set("KERNPACK_NVJITLINK", "none");
  EXPECT_THAT([] { return fresh().kernel("cluster_size").handle(); },
              fails_with(ErrorCode::no_route, "sm_90a   built for 9.0 alone"));
  devices.version = 12040;
  EXPECT_THAT([] { launch(scale(fresh())); },
              testing::ThrowsMessage<Error>(
                  testing::AllOf(HasSubstr("cannot run on device 0 (X, 12.0)"),
                                 HasSubstr("machine code for 7.5 does not run on 12.0"),
                                 HasSubstr("; found 12.4"), HasSubstr("`prelink` for sm_120"))));
  // With a driver that fits, the missing linker is what stands in LTO's way.
  devices.version = 13020;
  EXPECT_THAT([] { launch(scale(fresh(), "keep", {.form = Form::lto})); },
              fails_with(ErrorCode::no_route, "or later; found none"));
}

TEST_F(Kernels, NoLinkPrintsThePrelinkLineToAdd) {
  set("KERNPACK_NO_LINK", "1");
  EXPECT_THAT([] { launch(scale(fresh())); },
              fails_with(ErrorCode::link_forbidden,
                         "prelink: [{arch: 90a, type: f32, factor: 3, op: keep}]"));
}

TEST_F(Kernels, PrelinkedAndCachedKernelsNeverOpenNvJitLink) {
  if (nvjitlink_is_loaded()) GTEST_SKIP() << "this needs a process of its own, as ctest gives it";
  const std::string warm = KERNPACK_PROGRAM " cache warm '" + fixture_file("fixture.kernpack") +
                           "' scale type=f32 op=keep --device 9.0";
  ASSERT_EQ(std::system(warm.c_str()), 0);  // NOLINT(bugprone-command-processor)
  set("KERNPACK_NO_LINK", "yes");
  EXPECT_EQ(scale(fresh()).choice().route, Route::cache);
  EXPECT_EQ(
      fresh().kernel("scale", {{"type", "f32"}, {"factor", 5}, {"op", "negate"}}).choice().route,
      Route::prelinked);
  EXPECT_FALSE(nvjitlink_is_loaded());
}

TEST_F(Kernels, AFormCanBeForced) {
  EXPECT_EQ(scale(fresh(), "keep", {.form = Form::ptx}).choice().form, Form::ptx);
  set("KERNPACK_FORM", "cubin");
  EXPECT_EQ(scale(fresh()).choice().form, Form::cubin);
  set("KERNPACK_FORM", "sass");
  EXPECT_THAT([] { launch(scale(fresh())); }, is_refused("KERNPACK_FORM is 'sass'"));
}

TEST_F(Kernels, ASlowerRouteIsLoggedOnce) {
  static_cast<void>(scale(fresh(), "keep", {.form = Form::ptx}).handle());
  std::vector<std::string> warnings;
  set_log_callback([&](LogLevel level, std::string_view text) {
    if (level == LogLevel::warning) warnings.emplace_back(text);
  });
  set("KERNPACK_NVJITLINK", "none");
  for (int i = 0; i < 2; ++i) launch(scale(fresh()));
  EXPECT_THAT(warnings,
              testing::ElementsAre(HasSubstr(
                  "is linked from sm_90a ptx and may run slower: sm_90a lto: needs nvJitLink")));
}

TEST_F(Kernels, ADumpHoldsTheInputsTheOptionsAndPtxBeforeAndAfterLto) {
  set("KERNPACK_DUMP", path("dump"));
  launch(scale(fresh()));
  const std::string dump = "dump/" + detail::folder_entries(path("dump")).at(0);
  EXPECT_THAT(detail::folder_entries(path(dump)),
              testing::IsSupersetOf({"input-0.fatbin", "input-1.fatbin", "result.cubin"}));
  EXPECT_THAT(read(dump + "/options.txt"), HasSubstr("-kernels-used=scale_f32_3_"));
  EXPECT_THAT(read(dump + "/before-lto.ptx"), HasSubstr("call"));
  EXPECT_THAT(read(dump + "/after-lto.ptx"),
              testing::AllOf(HasSubstr(".entry"), testing::Not(HasSubstr("call"))));
}

TEST_F(Kernels, ALaunchIsProgrammaticOnlyIfItsCodeCanWait) {
  devices.capabilities = {{9, 0}, {12, 0}};
  const Kernel kernel = scale(fresh());
  for (const auto& [device, attributes] : {std::pair(0, 1U), std::pair(1, 0U)}) {
    use_device(device);
    kernel.launch({.programmatic = true}, static_cast<float*>(nullptr), 0);
    EXPECT_EQ(devices.launch_attributes, attributes) << kernel.choice().architecture.name();
  }
}

TEST_F(Kernels, ADeviceNewerThanNvJitLinkGetsPtx) {
  EXPECT_THAT(scale(fresh()).link_for({13, 0}), HasSubstr(".target sm_121"));
}

TEST_F(Kernels, AKernelThatKeepsStateHasNoInstantStart) {
  EXPECT_EQ(fresh().kernel("add", {}, {.instant_start = true}).choice().form, Form::lto);
}

}  // namespace
