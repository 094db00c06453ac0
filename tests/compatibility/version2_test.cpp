// A stored package of format 2, with forwarders, groups, prelinks and native code.
#include <cuda_runtime_api.h>

#include <kernpack/kernpack.hpp>

#include "support/sandbox.hpp"

namespace {

using kernpack::Form;
using testing::HasSubstr;

class Version2 : public Sandbox {
 protected:
  [[nodiscard]] kernpack::Kernel apply(int step,
                                       const kernpack::KernelOptions& options = {}) const {
    return package.kernel("apply", {{"step", step}}, options);
  }

  kernpack::Package package =
      kernpack::Package::open(KERNPACK_SOURCE "/tests/compatibility/version2.kernpack");
};

TEST_F(Version2, ItsNativeCodeAndPrelinksNeedNoLinker) {
  set("KERNPACK_NVJITLINK", "none");
  EXPECT_THAT(package.kernel("fill").link_for({8, 6}), HasSubstr(".target sm_80"));
  set("KERNPACK_NO_LINK", "1");
  EXPECT_THAT(package.kernel("fill").link_for({9, 0}), HasSubstr(".text._Z4fillPf"));
  EXPECT_THAT(apply(2).link_for({9, 0}), HasSubstr("_ZN3old5callsE"));
  EXPECT_THAT(apply(3, {.form = Form::native}).link_for({9, 0}), HasSubstr("_ZN3old5callsE"));
}

TEST_F(Version2, LinksEachImplementationAndCallersCode) {
  try {
    static_cast<void>(apply(1, {.form = Form::lto}).link_for({9, 0}));
  } catch (const kernpack::Error& error) {
    if (error.code() != kernpack::ErrorCode::no_route) throw;
    GTEST_SKIP() << "the package needs nvJitLink 13: " << error.cause();
  }
  EXPECT_THAT(apply(1).link_for({13, 0}), HasSubstr("0f3F800000"));
  EXPECT_THAT(apply(2).link_for({13, 0}), HasSubstr("0f40000000"));
  EXPECT_THAT(apply(2, {.form = Form::ptx}).link_for({9, 0}), HasSubstr("_ZN3old5callsE"));
  const auto code =
      kernpack::Code::source("__device__ float old::change(float x) { return x * 5; }");
  EXPECT_THAT(apply(1, {.slots = {{"change", code}}}).link_for({13, 0}), HasSubstr("0f40A00000"));
}

TEST_F(Version2, Runs) {
  void* memory = nullptr;
  if (cudaMallocHost(&memory, sizeof(float)) != cudaSuccess ||
      kernpack::Capability::current().major < 9)
    GTEST_SKIP() << "there is no GPU of capability 9.0 or later";
  auto* const value = static_cast<float*>(memory);
  package.kernel("fill").launch({.grid = 1, .block = 1}, value);
  for (const int step : {1, 2, 3}) apply(step).launch({.grid = 1, .block = 1}, value);
  EXPECT_EQ(apply(3).global<int>("old::calls").read(), 1);
  EXPECT_EQ(*value, 13);
}

}  // namespace
