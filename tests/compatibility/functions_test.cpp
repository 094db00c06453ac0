// A stored package with a namespace and a slot of two functions, and a user of exact launches,
// empty kernels, options for source, and the C interface's lists and queries.
#include <kernpack/kernpack.h>

#include <functions/kernels.hpp>

#include "support/sandbox.hpp"

namespace {

using testing::HasSubstr;

using Functions = Sandbox;

TEST_F(Functions, LinksItsImplementationsAndCallersSource) {
  kernpack::TypedKernel<void(int*)> apply;
  EXPECT_FALSE(apply);
  EXPECT_THAT([&] { apply.launch_exact({.shared_memory = -1}, static_cast<int*>(nullptr)); },
              is_refused("empty"));
  EXPECT_THAT([] { return old::kernels::apply({.step = 7}); }, is_refused("does not offer"));
  apply = old::kernels::apply({.step = 5});
  try {
    EXPECT_THAT(apply.link_for({13, 0}), HasSubstr("5025"));
  } catch (const kernpack::Error& error) {
    if (error.code() != kernpack::ErrorCode::no_route) throw;
    GTEST_SKIP() << "the package needs nvJitLink 13: " << error.cause();
  }
  const auto code = kernpack::Code::source(
      "#include <a.h>\n__device__ int a(int x) { return x + A; }\n__device__ int b(int x) { return "
      "x * B; }",
      "a, b", kernpack::SourceOptions{.flags = {"-DB=3"}, .headers = {{"a.h", "#define A 1"}}});
  EXPECT_THAT(old::kernels::functions_package::package()
                  .kernel("apply", {}, {.slots = {{"steps", code}}})
                  .link_for({13, 0}),
              HasSubstr("3003"));
  EXPECT_EQ(kernpack::LinkOptions{.flags = {"-Ofc=max"}}.flags.size(), 1U);
}

TEST_F(Functions, IsListedAndQueriedFromC) {
  kernpack_package* package = nullptr;
  ASSERT_EQ(
      kernpack_package_open(KERNPACK_SOURCE "/tests/compatibility/functions.kernpack", &package),
      KERNPACK_OK);
  std::array<const char*, 4> names = {};
  kernpack_package_name(package, names.data());
  kernpack_package_kernel_name(package, 0, &names[1]);
  kernpack_package_axis_name(package, names[1], 0, &names[2]);
  kernpack_package_axis_value(package, names[1], names[2], 1, &names[3]);
  using testing::StrEq;
  EXPECT_THAT(names,
              testing::ElementsAre(StrEq("functions"), StrEq("apply"), StrEq("step"), StrEq("5")));

  const kernpack_axis_value value = {names[2], names[3]};
  const kernpack_header header = {.name = "a.h", .text = ""};
  const kernpack_kernel_options options = {.size = sizeof options,
                                           .slots = nullptr,
                                           .slot_count = 0,
                                           .form = "lto",
                                           .instant_start = 0,
                                           .source_flags = nullptr,
                                           .source_flag_count = 0,
                                           .headers = &header,
                                           .header_count = 1};
  kernpack_kernel* kernel = nullptr;
  EXPECT_EQ(kernpack_package_kernel_with(package, names[1], &value, 1, &options, &kernel),
            KERNPACK_OK);
  kernpack_kernel_release(kernel);
  kernpack_package_release(package);

  kernpack_choice choice = {sizeof choice, nullptr, nullptr, nullptr, &value, 0};
  kernpack_attributes attributes = {sizeof attributes, 0, 0, 0, 0, 0};
  int blocks = 0;
  kernpack_prefetch* prefetch = nullptr;
  EXPECT_EQ(kernpack_kernel_choice(nullptr, &choice), KERNPACK_INVALID_ARGUMENT);
  EXPECT_EQ(kernpack_kernel_attributes(nullptr, &attributes), KERNPACK_INVALID_ARGUMENT);
  EXPECT_EQ(kernpack_kernel_occupancy(nullptr, 32, 0, &blocks), KERNPACK_INVALID_ARGUMENT);
  ASSERT_EQ(kernpack_prefetch_start(nullptr, 0, &prefetch), KERNPACK_OK);
  EXPECT_EQ(kernpack_prefetch_wait(prefetch), KERNPACK_OK);
  kernpack_prefetch_release(prefetch);
}

}  // namespace
