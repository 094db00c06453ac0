// The stored package that has every feature of format 2.
#include <cuda_runtime_api.h>

#include <everything/kernels.hpp>

#include "support/sandbox.hpp"

namespace {

using kernpack::Form;
using testing::HasSubstr;

class Everything : public Sandbox {
 protected:
  [[nodiscard]] static kernpack::Kernel apply(int step,
                                              const kernpack::KernelOptions& options = {}) {
    return release2::package().kernel("apply", {{"step", step}}, options);
  }

  /// The first of its kind in memory that kernels can use, or null without a 9.0 device.
  template <class T>
  static T* mapped(size_t count) {
    void* memory = nullptr;
    const bool usable = cudaMallocHost(&memory, count * sizeof(T)) == cudaSuccess &&
                        kernpack::Capability::current() == kernpack::Capability{9, 0};
    return usable ? static_cast<T*>(memory) : nullptr;
  }
};

TEST_F(Everything, ItsFinishedCodeAndConstantsNeedNoLinker) {
  set("KERNPACK_NVJITLINK", "none");
  const kernpack::Kernel pick = release2::package().kernel("pick");
  EXPECT_THAT(pick.link_for({8, 6}), HasSubstr("= {10, 0, 0, 0, 20,"));
  EXPECT_EQ(pick.constant("bytes", kernpack::Capability{8, 6}), 6);
  EXPECT_EQ(pick.constant("bytes", kernpack::Capability{9, 0}), 12);
  set("KERNPACK_NO_LINK", "1");
  EXPECT_THAT(pick.link_for({9, 0}), HasSubstr(".nv.constant3"));
  EXPECT_THAT(apply(5).link_for({9, 0}), HasSubstr("_ZN6stored5callsE"));
  EXPECT_THAT(release2::package().kernel("copy").link_for({9, 0}), HasSubstr(".text.copy"));
  EXPECT_THAT(release2::package().kernel("shift", {{"block", 32}}).link_for({9, 0}),
              HasSubstr(".text."));
}

TEST_F(Everything, LinksInEachFormAndWithCallersCode) {
  const auto code = kernpack::Code::source(
      "__device__ int one(int x) { return x; } __device__ int two(int x) { return x * 1234; }",
      "one, two");
  EXPECT_THAT(apply(3, {.slots = {{"steps", code}}}).link_for({13, 0}), HasSubstr("1234"));
  for (const Form form : {Form::lto, Form::ptx, Form::cubin})
    EXPECT_THAT(apply(3, {.form = form}).link_for({8, 6}), HasSubstr("_ZN6stored5callsE"));
}

TEST_F(Everything, RunsItsSlotsStructsAndErrors) {
  int* const value = mapped<int>(1);
  if (value == nullptr) GTEST_SKIP() << "there is no GPU of capability 9.0";
  release2::call::pick(nullptr, stored::Choices{-7, {1, 2}}, value);
  apply(3).launch({.grid = 1, .block = 1}, value);
  apply(5).launch({.grid = 1, .block = 1}, value);
  EXPECT_EQ(apply(5).global<int>("calls").read(), 1);
  EXPECT_EQ(*value, (20 + 30 - 7 + 3) * 3 * 5 + 5);
  *value = -2;
  apply(3).launch({.grid = 1, .block = 1}, value);
  EXPECT_THAT([] { apply(3).check(); }, fails_with(kernpack::ErrorCode::device, "-2 is negative"));
}

TEST_F(Everything, RunsItsTritonAndTunedCalls) {
  auto* const values = mapped<float>(128);
  if (values == nullptr) GTEST_SKIP() << "there is no GPU of capability 9.0";
  std::fill_n(values, 128, 4.0F);
  release2::call::shift(nullptr, values, values + 32, 1, 32, 32);
  release2::call::copy(nullptr, values + 32, values + 64, 1);
  release2::package().check();
  EXPECT_EQ(std::count(values, values + 128, 5.0F), 64);
}

}  // namespace
