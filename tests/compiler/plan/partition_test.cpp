// Which variants share a unit, and which units an edit of the manifest leaves alone.
#include "compiler/planning.hpp"

namespace {

using namespace kernpack::compiler;
using kernpack::detail::concat;

std::string values_below(int count) {
  std::string list = "0";
  for (int i = 1; i < count; ++i) list += concat(", ", i);
  return '[' + list + ']';
}

Plan grid_of(int a, int b, int c) {
  return plan_of(concat("package: p\naxes: {a: ", values_below(a), ", b: ", values_below(b),
                        ", c: ", values_below(c),
                        "}\nkernels: {k: {sources: k.cu, entry: 'k<$a, $b, $c>'}}"));
}

/// How many of the first plan's variants the second would compile again.
size_t rebuilt(const Plan& before, const Plan& after) {
  std::set<std::string> kept;
  for (const UnitSpec& unit : after.units) kept.insert(unit.name + unit_digest(unit));
  size_t count = 0;
  for (const UnitSpec& unit : before.units)
    count += kept.contains(unit.name + unit_digest(unit)) ? 0 : unit.variants.size();
  return count;
}

TEST(Partition, ANewValueOfAnyAxisLeavesFullUnitsAlone) {
  const Plan before = grid_of(8, 8, 8);
  EXPECT_EQ(before.units.size(), 8U);
  for (const Plan& after : {grid_of(9, 8, 8), grid_of(8, 9, 8), grid_of(8, 8, 9)})
    EXPECT_EQ(rebuilt(before, after), 0U);
}

TEST(Partition, ANewValueRebuildsOnlyTheUnitsThatHaveRoomForIt) {
  EXPECT_EQ(rebuilt(grid_of(200, 1, 1), grid_of(201, 1, 1)), 8U);
  EXPECT_EQ(rebuilt(grid_of(9, 8, 8), grid_of(10, 8, 8)), 64U);
}

TEST(Partition, NoUnitIsLargerThanItsSize) {
  for (const Plan& plan : {grid_of(7, 5, 13), grid_of(65, 2, 1), grid_of(3, 3, 100)}) {
    for (const UnitSpec& unit : plan.units) EXPECT_LE(unit.variants.size(), 64U);
  }
}

TEST(Partition, KernelsOfOneSourceShareAUnit) {
  std::string text = "package: p\nkernels:\n";
  for (int i = 0; i < 300; ++i) text += concat("  k", i, ": {sources: k.cu}\n");
  EXPECT_EQ(plan_of(text).units.size(), 1U);
  EXPECT_EQ(plan_of(text + "  a: {sources: other.cu}\n  b: {sources: k.cu, options: {fma: false}}\n"
                           "  c: {sources: k.cu, forms: native}")
                .units.size(),
            4U);
}

}  // namespace
