// The mistakes in a `call` that the manifest alone shows.
#include "compiler/planning.hpp"

namespace {

using testing::AllOf;
using testing::HasSubstr;

/// The lines are the kernel's further keys, and begin at line 8.
std::string kernel_with(const std::string& lines) {
  return messages_of(
      "package: p\naxes: {T: [float, int], n: [1, 2], other: [1, 2]}\nkernels:\n  k:\n"
      "    sources: k.cu\n    entry: k<$T, $n>\n    signature: void($T* x, int count)\n    " +
      kernpack::detail::replace_all(lines, "\n", "\n    "));
}

TEST(CallPlans, EachMistakeIsAnErrorAtItsLine) {
  const std::pair<const char*, const char*> samples[] = {
      {"shared_memory: count +", "in 'count +': expected a number or a name"},
      {"shared_memory: [1, 2]", "must be one expression"},
      {"cluster: [1, 1, 1, 1]", "up to three"},
      {"requires: cuont > 0", "did you mean 'count'?"},
      {"require: count", "did you mean 'requires'?"},
      {"arrays: {y: [count]}", "unknown parameter 'y'"},
      {"arrays: {x: [2 * rows]}", "unknown name 'rows'"},
      {"arrays: {x: {optional: true}}", "needs a `shape`"},
      {"arrays: {x: {shape: [count], strides: [1, 1]}}", "an item for each"},
      {"returns: x", "unknown array 'x'"},
      {"defaults: {count: many}", "must be a number"},
      {"choose: T", "the `signature` cannot depend on 'T'"},
      {"choose: other", "vary over 'other'"},
      {"choose: [n, n]", "twice"},
      {"arrays: {x: [$n]}\n  choose: n", "a shape cannot depend on 'n'"}};
  for (const auto& [line, message] : samples) {
    EXPECT_THAT(kernel_with(std::string("call:\n  grid: 1\n  block: 1\n  ") + line),
                AllOf(HasSubstr("m.yaml:11:"), HasSubstr(message)));
  }
}

TEST(CallPlans, ACallNeedsAGeometryAndConstantsTheirOwnNames) {
  EXPECT_THAT(kernel_with("call: {grid: 1}"), HasSubstr("needs `block`"));
  EXPECT_THAT(kernel_with("cases: [{when: {n: 1}, call: {grid: 1}}]"), HasSubstr("has none"));
  EXPECT_THAT(kernel_with("constants: {count: 1}\ncall: {grid: 1, block: 1}"),
              HasSubstr("'count' is also a parameter"));
}

TEST(CallPlans, CommasAndNumbersMayBeWrittenAsPeopleDo) {
  EXPECT_EQ(
      kernel_with("call:\r\n  grid: [ceil_div(count, min(2, $n)), $other]\r\n  block: 0x20\r\n"
                  "  defaults: {count: +3}\r\n  cooperative: yes"),
      "");
}

}  // namespace
