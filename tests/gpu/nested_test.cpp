// Child launches, static kernels and slots of several functions.
#include "base/text.hpp"
#include "gpu/on_gpu.hpp"

namespace {

using namespace kernpack;

class Nested : public OnGpu {
 protected:
  static Package package() { return Package::open(fixture_file("nested.kernpack")); }

  /// What the child makes of 1.
  static int through_child(const Kernel& parent, size_t count = 4) {
    const Mapped<int> values(count + 2, 1);
    parent.launch({}, values.get());
    parent.check();
    EXPECT_EQ(values[count], cudaSuccess);
    EXPECT_EQ(values[count + 1], 32);
    return values[count - 1];
  }
};

TEST_F(Nested, AChildRunsOnEveryRoute) {
  EXPECT_EQ(through_child(package().kernel("parent", {{"step", 3}})), 12);
  EXPECT_EQ(through_child(package().kernel("parent", {{"step", 5}}, {.form = Form::ptx})), 30);
  EXPECT_EQ(through_child(package().kernel("prelinked_parent", {{"step", 5}}), 2), 30);
  set("KERNPACK_NVJITLINK", "none");
  set("KERNPACK_CACHE_SIZE", "0");
  const Kernel by_driver = package().kernel("parent", {{"step", 3}});
  EXPECT_EQ(through_child(by_driver), 12);
  EXPECT_EQ(by_driver.choice().route, Route::driver);
}

TEST_F(Nested, AChildCallsACallersSource) {
  const Code code =
      Code::source(R"(#include <cmath>
#include <mine.h>
typedef long long int64_t;
__device__ int a(int x) { return int64_t(std::sqrt(x * SQUARE)); }
__device__ int b(int x) { return x * int(std::floor(M_PI * factor)); })",
                   "a, b", {{"-DSQUARE=49"}, {{"mine.h", "constexpr int factor = 100;"}}});
  EXPECT_EQ(through_child(package().kernel("parent", {}, {.slots = {{"steps", code}}})), 7 * 314);
}

TEST_F(Nested, AStaticKernelHasItsPlainName) {
  const Kernel fill = package().kernel("fill");
  const Mapped<int> value(1);
  fill.launch({}, value.get());
  fill.check();
  EXPECT_EQ(value[0], 7);
  const char* name = nullptr;
  ASSERT_EQ(cudaFuncGetName(&name, fill.handle()), cudaSuccess);
  EXPECT_THAT(kernpack::detail::demangle(name), testing::HasSubstr("fill<7>"));
}

}  // namespace
