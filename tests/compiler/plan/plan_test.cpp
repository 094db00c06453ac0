// Planning: which variants are built, for what, and in which units.
#include <random>

#include <kernpack/error.hpp>

#include "compiler/planning.hpp"
#include "plan/architectures.hpp"

namespace {

using namespace kernpack;
using namespace kernpack::compiler;
using namespace kernpack::detail;
using testing::ElementsAre;
using testing::UnorderedElementsAre;

/// For each unit: its architectures, and its variants' entries or implementations.
std::vector<std::string> units_of(const Plan& plan) {
  std::vector<std::string> units;
  const auto code = [](const VariantSpec& each) {
    return each.entries.empty() ? each.functions[0].impl.value : each.entries[0].code.value;
  };
  units.reserve(plan.units.size());
  for (const UnitSpec& unit : plan.units)
    units.push_back(list_architectures(unit.architectures) + ": " + join(unit.variants, " ", code));
  return units;
}

std::vector<std::string> units_of(const std::string& rest,
                                  const std::vector<std::string>& architectures = {}) {
  return units_of(plan_of("package: p\n" + rest, architectures));
}

TEST(Plan, RowsTieVariablesAndSubAxesFollowTheirRow) {
  EXPECT_THAT(units_of("axes: {t: {a: {T: 'P<int, int>', v: [1, 4]}, b: {T: char, v: "
                       "16}}}\nkernels: {k: {sources: k.cu, entry: 'k<$T,$v>'}}"),
              ElementsAre("75: k<P<int, int>,1> k<P<int, int>,4> k<char,16>"));
}

TEST(Plan, IdenticalExpansionsCompileOnce) {
  EXPECT_THAT(units_of("axes: {t: {a: {T: int}, b: {T: int}, c: {T: char}}}\nkernels: {k: "
                       "{sources: k.cu, entry: k<$T>$$}}"),
              ElementsAre("75: k<int>$ k<char>$"));
}

TEST(Plan, VariantsWithOtherDefinesGoToOtherUnitsAndSlotsNeverSeeThem) {
  const Plan plan = plan_of(R"(package: p
options: {defines: {ALL: 1, B: 0}}
axes: {b: [1, 2]}
kernels: {k: {sources: k.cu, options: {defines: {B: $b}}, uses: s}}
slots: {s: {function: f, signature: void(), impl: g}})");
  ASSERT_THAT(units_of(plan), ElementsAre("75: k", "75: g", "75: k"));
  using Defines = Macros;
  EXPECT_EQ(plan.units[1].options.defines, (Defines{{"ALL", "1"}, {"B", "0"}}));
  EXPECT_EQ(plan.units[2].options.defines, (Defines{{"ALL", "1"}, {"B", "2"}}));
}

TEST(Plan, UnitsAreNoLargerThanAsked) {
  EXPECT_THAT(
      units_of(
          "axes: {n: [1, 2, 3, 4, 5]}\nkernels: {k: {sources: k.cu, entry: k$n, unit_size: 4}}"),
      ElementsAre("75: k1 k2 k3 k4", "75: k5"));
}

TEST(Plan, TheFirstMatchingCaseWinsAndAHopperSourceIsBuiltForHopperAlone) {
  EXPECT_THAT(units_of(R"(axes: {n: [1, 2]}
kernels:
  k:
    sources: k.cu
    cases:
      - {when: {arch: 90a}, sources: h.cu, entry: hopper}
      - {when: {arch: 100f, n: 2}, entry: family}
      - {when: {arch: 100}, entry: late})",
                       {"80", "90a", "103a", "120"}),
              UnorderedElementsAre("80: k", "90a: hopper", "103a: family", "103a, 120: late"));
}

TEST(Plan, ASlotIsBuiltForEachSetOfMathOptionsAndSharedOtherwise) {
  const Plan plan = plan_of(R"(package: p
kernels:
  a: {sources: k.cu, uses: s}
  b: {sources: k.cu, uses: s, options: {fastmath: true, prec_sqrt: true}}
  c: {sources: k.cu, uses: s}
slots: {s: {function: f, signature: void(), impl: g}})");
  ASSERT_THAT(units_of(plan), ElementsAre("75: a c", "75: g", "75: b", "75: g"));
  EXPECT_EQ(plan.units[3].options,
            (Options{.ftz = true, .prec_div = false, .prec_sqrt = true, .fma = true}));
}

TEST(Plan, FlagsBecomeTheMatchingOptions) {
  const Options options = plan_of(R"(package: p
kernels:
  k:
    sources: k.cu
    options:
      nvcc_flags: [--use_fast_math, -prec-div=true, --maxrregcount 40, -G, -lineinfo, '-Xptxas=-v,-O2', -DA=1, --extended-lambda])")
                              .units[0]
                              .options;
  EXPECT_EQ(options.from_scope(Scope::math),
            (Options{.ftz = true, .prec_div = true, .prec_sqrt = false, .fma = true}));
  EXPECT_EQ(options.max_registers, 40);
  EXPECT_TRUE(options.debug == true && options.lineinfo == true && options.defines.contains("A"));
  EXPECT_THAT(options.ptxas_flags, ElementsAre("-v", "-O2"));
  EXPECT_THAT(options.nvcc_flags, ElementsAre("--extended-lambda"));
  EXPECT_EQ(options.intrinsics, true);
}

TEST(Plan, ArchitecturesAreReadAsCMakeWritesThem) {
  const auto read = [](const char* text) {
    return list_architectures(resolve_architecture(text, {{13, 0}}));
  };
  EXPECT_EQ(read("all-major"), "75, 80, 90, 100, 110, 120");
  EXPECT_THAT(read("all"), testing::HasSubstr("86, 87, 88, 89"));
  EXPECT_EQ(read("90-real") + read("100f-virtual") + read("8.6") + read("sm_86"), "90100f8686");
}

TEST(Plan, TheToolkitSaysWhichArchitecturesExist) {
  const Platform platform{{13, 0}, {{7, 5}, {10, 0}, {10, 7}, {14, 2}}};
  EXPECT_EQ(list_architectures(resolve_architecture("all", platform)), "75, 100, 107, 142");
  EXPECT_EQ(list_architectures(resolve_architecture("107f", platform)), "107f");
  EXPECT_THROW(resolve_architecture("90", platform), Error);
  EXPECT_THAT(devices_named({Architecture::parse("100f")}, platform.devices),
              ElementsAre(Capability{10, 0}, Capability{10, 7}));
}

TEST(Plan, AnAxisThatNothingVariesOverDrawsAWarning) {
  EXPECT_THAT(
      messages_of("package: p\naxes: {t: {a: {v: [1, 2]}}, spare: [1]}\n"
                  "kernels: {k: {sources: k.cu, entry: k<$v>}}"),
      testing::AllOf(testing::HasSubstr(
                         "m.yaml:2:29: warning: no kernel or slot varies over the axis 'spare'"),
                     testing::Not(testing::HasSubstr("'t'"))));
}

TEST(Plan, OptionsThatOnlyTheBuildsFlagsCanJudgeWaitForThem) {
  const auto messages = [](const std::string& kernel, const std::optional<Options>& build) {
    Diagnostics diagnostics(
        "m.yaml",
        concat("package: p\nkernels: {k: {sources: k.cu, uses: s, options: ", kernel, "}}\n",
               "slots: {s: {function: f, signature: void(), impl: g, options: {ftz: true}}}"));
    try {
      make_plan(diagnostics, {.platform = {{13, 0}}, .build_options = build});
    } catch (const Failure& failure) {
      return std::string(failure.what());
    }
    return diagnostics.render();
  };
  const auto refused = testing::HasSubstr("slot 's' asks for other math options");
  EXPECT_EQ(messages("{}", std::nullopt), "");
  EXPECT_EQ(messages("{}", fast_math(true)), "");
  EXPECT_THAT(messages("{}", Options()), refused);
  EXPECT_THAT(messages("{ftz: false}", std::nullopt), refused);
}

TEST(Plan, EveryOptionKeepsUnitsApartAndReachesItsStep) {
  const std::string digest = unit_digest({});
  for_each_option([&]<class T>(const Option<T>& option) {
    UnitSpec unit;
    T& field = unit.options.*option.field;
    if constexpr (std::is_same_v<T, List>) {
      field = {"\xff"};
    } else if constexpr (std::is_same_v<T, Macros>) {
      field = {{"A", "1"}};
    } else {
      field.emplace();
    }
    EXPECT_NE(unit_digest(unit), digest) << option.key;
    EXPECT_TRUE(decode_unit(encode_unit(unit)).options == unit.options) << option.key;
  });
}

TEST(Plan, APrelinkExpandsListsOmittedAxesAndFamiliesButNotDefaults) {
  const auto count = [](const std::string& prelink) {
    return plan_of(
               "package: p\naxes: {a: [1, 2, 3], b: [1, 2], c: [1, 2]}\nkernels: {k: {sources: "
               "k.cu, entry: k$a$b$c, "
               "defaults: {c: 1}, exclude: {a: 3}, prelink: " +
               prelink + "}}")
        .prelinks.size();
  };
  EXPECT_EQ(count("{a: [1, 3]}"), 2U);
  EXPECT_EQ(count("{arch: [80, 100f], a: 1, b: 1}"), 3U);
  EXPECT_EQ(count("all"), 8U);
}

TEST(Plan, ATrillionCombinationsFromSmallPartsAreNeverEnumerated) {
  std::string axes, slots;
  for (int i = 0; i < 12; ++i) {
    axes += concat("  a", i, ": [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]\n");
    slots += concat("  s", i, ": {function: f", i, ", signature: void(), impl: g$a", i,
                    i < 11 ? concat(", uses: s", i + 1) : "", "}\n");
  }
  const Plan plan = plan_of(
      concat("package: p\naxes:\n", axes,
             "kernels: {k: {sources: k.cu, uses: s0, exclude: {a0: 1, a11: 2}}}\nslots:\n", slots));
  EXPECT_EQ(plan.units.size(), 13U);
  EXPECT_EQ(plan.witnesses.size(), 121U);
}

/// The kernel mentions a, and calls s (b), which calls t (a and c) except where b is 0.
TEST(Plan, BuildsExactlyWhatSomeOfferedRequestReaches) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): the same cases in each run
  for (int round = 0; round < 300; ++round) {
    // For each axis, a mask of the values that the exclusion names. 7 leaves the axis out.
    std::vector<std::array<unsigned, 3>> exclusions(1 + random() % 5);
    std::vector<std::string> clauses;
    for (auto& masks : exclusions) {
      std::vector<std::string> terms;
      for (size_t axis = 0; axis < 3; ++axis) {
        masks[axis] = axis != clauses.size() % 3 && random() % 2 == 0 ? 7 : 1 + random() % 6;
        std::vector<int> values = {0, 1, 2};
        std::erase_if(values, [&](int value) { return (masks[axis] >> value & 1U) == 0; });
        if (masks[axis] != 7) terms.push_back(concat("abc"[axis], ": [", join(values), ']'));
      }
      clauses.push_back(concat('{', join(terms), '}'));
    }
    std::set<std::string> expected;
    for (int request = 0; request < 27; ++request) {
      const int a = request / 9, b = request / 3 % 3, c = request % 3;
      const auto holds = [&](const auto& masks) {
        return (masks[0] >> a & masks[1] >> b & masks[2] >> c & 1U) != 0;
      };
      if (std::ranges::any_of(exclusions, holds)) continue;
      expected.insert({concat('k', a), concat('s', b)});
      if (b != 0) expected.insert(concat('t', a, c));
    }
    const std::string text =
        concat("package: p\naxes: {a: [0, 1, 2], b: [0, 1, 2], c: [0, 1, 2]}\n",
               "kernels: {k: {sources: k.cu, entry: k$a, uses: s, exclude: [", join(clauses),
               "]}}\nslots:\n",
               "  s: {function: f, signature: void(), impl: s$b, uses: t, cases: {when: {b: 0}, "
               "uses: []}}\n",
               "  t: {function: g, signature: void(), impl: t$a$c}\n");
    if (expected.empty()) {
      EXPECT_THAT(messages_of(text), testing::HasSubstr("excludes every combination"));
      continue;
    }
    std::set<std::string> built;
    for (const std::string& unit : units_of(plan_of(text))) {
      for (const auto word : split(std::string_view(unit).substr(4), ' ')) built.emplace(word);
    }
    ASSERT_EQ(built, expected) << text;
  }
}

}  // namespace
