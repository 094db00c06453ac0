// A C++ program written against the first release, on a package of that release.
#include <cuda_runtime_api.h>

#include <kernpack/kernpack.hpp>
#include <old/kernels.hpp>

#include "support/sandbox.hpp"

namespace {

using kernpack::Form;
using testing::HasSubstr;

class Version1 : public Sandbox {
 protected:
  void SetUp() override {
    try {
      static_cast<void>(old::apply<float>().link_for({9, 0}));
    } catch (const kernpack::Error& error) {
      if (error.code() != kernpack::ErrorCode::no_route) throw;
      GTEST_SKIP() << "the package needs nvJitLink 13: " << error.cause();
    }
  }

  const kernpack::Package& package = old::package();
};

TEST_F(Version1, LinksFromEachFormAndWithCallersCode) {
  for (const Form form : {Form::lto, Form::ptx, Form::cubin}) {
    EXPECT_THAT(package.kernel("apply", {{"type", "f32"}}, {.form = form}).link_for({9, 0}),
                HasSubstr("_ZN3old5callsE"));
  }
  const auto code =
      kernpack::Code::source("__device__ float old::change(float x) { return x * 3; }");
  EXPECT_THAT(old::apply<float>({}, {.slots = {{"change", code}}}).link_for({13, 0}),
              HasSubstr("0f40400000"));
}

TEST_F(Version1, ItsPrelinkIsFound) {
  set("KERNPACK_NO_LINK", "1");
  const auto before = kernpack::counters().prelinked_hits;
  EXPECT_FALSE(old::apply<float>({.step = 2}).link_for(kernpack::Capability::parse("9.0")).empty());
  EXPECT_EQ(kernpack::counters().prelinked_hits, before + 1);
}

TEST_F(Version1, Runs) {
  void* memory = nullptr;
  if (cudaMallocHost(&memory, sizeof(float)) != cudaSuccess ||
      kernpack::Capability::current().major < 9) {
    GTEST_SKIP() << "there is no GPU of capability 9.0 or later";
  }
  auto* const value = static_cast<float*>(memory);
  *value = -4;
  const auto apply = old::apply<float>({.step = 2});
  apply.launch({.grid = 1, .block = 1}, value);
  EXPECT_EQ(apply.global<int>("old::calls").read(), 1);
  EXPECT_EQ(*value, -2);
  EXPECT_THAT([&] { apply.check(); },
              testing::ThrowsMessage<kernpack::DeviceError>(HasSubstr("-4 is negative")));
}

}  // namespace
