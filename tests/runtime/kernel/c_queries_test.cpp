// The C interface's listing, options, queries and prefetch.
#include <kernpack/kernpack.h>

#include "runtime/fake_driver.hpp"

namespace {

class CQueries : public WithFakeDriver {
 protected:
  CQueries() {
    EXPECT_EQ(kernpack_package_open(fixture_file("fixture.kernpack").c_str(), &package),
              KERNPACK_OK);
  }
  ~CQueries() override {
    kernpack_kernel_release(kernel);
    kernpack_package_release(package);
  }

  kernpack_status look_up(const kernpack_kernel_options* options) {
    const kernpack_axis_value values[] = {{"type", "f32"}, {"op", "keep"}};
    return kernpack_package_kernel_with(package, "scale", values, 2, options, &kernel);
  }

  kernpack_package* package = nullptr;
  kernpack_kernel* kernel = nullptr;
  const char* text = nullptr;
};

TEST_F(CQueries, ListsEndInNull) {
  ASSERT_EQ(kernpack_package_name(package, &text), KERNPACK_OK);
  EXPECT_STREQ(text, "fixture");
  std::vector<std::string> kernels;
  while (kernpack_package_kernel_name(package, kernels.size(), &text) == KERNPACK_OK &&
         text != nullptr)
    kernels.emplace_back(text);
  EXPECT_EQ(kernels, fresh().kernels());
  ASSERT_EQ(kernpack_package_axis_name(package, "scale", 1, &text), KERNPACK_OK);
  EXPECT_STREQ(text, "factor");
  ASSERT_EQ(kernpack_package_axis_value(package, "scale", "factor", 2, &text), KERNPACK_OK);
  EXPECT_STREQ(text, "5");
  ASSERT_EQ(kernpack_package_axis_value(package, "scale", "factor", 3, &text), KERNPACK_OK);
  EXPECT_EQ(text, nullptr);
  EXPECT_EQ(kernpack_package_axis_value(package, "add", "factor", 0, &text),
            KERNPACK_INVALID_ARGUMENT);
}

TEST_F(CQueries, AFormIsPrefetchedAndShowsInTheChoice) {
  kernpack_kernel_options options = {.size = sizeof options, .form = "sass"};
  EXPECT_EQ(look_up(&options), KERNPACK_INVALID_ARGUMENT);
  options.form = "ptx";
  ASSERT_EQ(look_up(&options), KERNPACK_OK);
  kernpack_prefetch* prefetch = nullptr;
  ASSERT_EQ(kernpack_prefetch_start(&kernel, 1, &prefetch), KERNPACK_OK);
  EXPECT_EQ(kernpack_prefetch_wait(prefetch), KERNPACK_OK);
  kernpack_prefetch_release(prefetch);
  EXPECT_EQ(links(), 1U);

  kernpack_choice choice = {};
  EXPECT_EQ(kernpack_kernel_choice(kernel, &choice), KERNPACK_INVALID_ARGUMENT);
  choice.size = sizeof choice;
  ASSERT_EQ(kernpack_kernel_choice(kernel, &choice), KERNPACK_OK);
  kernpack_choice other = choice;
  use_device(1);
  ASSERT_EQ(kernpack_kernel_choice(kernel, &other), KERNPACK_OK);
  EXPECT_STREQ(other.architecture, "75");
  EXPECT_THAT((std::array<std::string, 5>{choice.architecture, choice.route, choice.form,
                                          choice.values[0].axis, choice.values[0].value}),
              testing::ElementsAre("90a", "nvjitlink", "ptx", "factor", "3"));
  EXPECT_EQ(choice.value_count, 3U);

  devices.attributes[CU_FUNC_ATTRIBUTE_NUM_REGS] = 24;
  kernpack_attributes attributes = {.size = sizeof attributes};
  ASSERT_EQ(kernpack_kernel_attributes(kernel, &attributes), KERNPACK_OK);
  EXPECT_EQ(attributes.registers, 24);
}

TEST_F(CQueries, SourceGetsItsFlagsAndHeadersAndPrefetchItsError) {
  const std::string source = "#include <a.h>\nstatic_assert(A + B == 4, \"sum\");";
  const kernpack_slot_code code = {"op", KERNPACK_CODE_SOURCE, source.data(), source.size(), "f"};
  const char* const flag = "-DB=2";
  const kernpack_header header = {"a.h", "#define A 1"};
  const kernpack_kernel_options options = {sizeof options, &code, 1,       nullptr, 0,
                                           &flag,          1,     &header, 1};
  ASSERT_EQ(look_up(&options), KERNPACK_OK);
  kernpack_prefetch* prefetch = nullptr;
  ASSERT_EQ(kernpack_prefetch_start(&kernel, 1, &prefetch), KERNPACK_OK);
  EXPECT_EQ(kernpack_prefetch_wait(prefetch), KERNPACK_COMPILE_FAILED);
  EXPECT_THAT(kernpack_last_error(),
              testing::HasSubstr("(2): error: static assertion failed with \"sum\""));
  kernpack_prefetch_release(prefetch);
}

}  // namespace
