// The planner and the runtime give one answer to every request, on random manifests.
#include <random>

#include "compiler/planning.hpp"
#include "pack/coverage.hpp"
#include "pack/package_writer.hpp"
#include "package/request.hpp"

namespace {

using namespace kernpack;
using namespace kernpack::compiler;
using namespace kernpack::detail;

constexpr std::uint32_t axis_count = 3;
constexpr std::uint32_t value_count = 3;

/// Two kernels of one module vary over a and b, and their slot over c.
class RandomManifest {
 public:
  explicit RandomManifest(unsigned seed) : random_(seed) {}

  std::string text() {
    std::string text = "package: p\naxes: {a: [0, 1, 2], b: [0, 1, 2], c: [0, 1, 2]}\nkernels:\n";
    for (const std::string name : {"k", "j"}) {
      text +=
          concat("  ", name, ": {module: m, sources: k.cu, uses: s, entry: '", name, "<$a, $b>'");
      text += concat(", prelink: all", rules("abc"));
      text += concat(", cases: [", one_case(), ", ", one_case(), "]}\n");
    }
    return text + "slots: {s: {function: f, signature: void(), impl: g$c}}\n";
  }

 private:
  unsigned below(unsigned end) { return random_() % end; }

  std::string exclusion() {
    const unsigned first = below(3);
    return concat('{', "abc"[first], ": [", below(3), ", ", below(3), "], ", "abc"[(first + 1) % 3],
                  ": ", below(3), '}');
  }

  std::string rules(std::string_view defaultable) {
    std::string text;
    if (below(2) == 0)
      text += concat(", defaults: {", defaultable[below(defaultable.size())], ": ", below(3), '}');
    if (below(4) == 0) return text + ", exclude: []";
    return below(2) == 0 ? text : concat(text, ", exclude: [", exclusion(), ", ", exclusion(), ']');
  }

  std::string one_case() {
    const char* const conditions[] = {"arch: 90", "arch: 90a", "arch: 80, a: 1", "a: [0, 2]"};
    const char* const when = conditions[below(4)];
    return concat("{when: {", when, '}', rules("bc"), '}');
  }

  std::mt19937 random_;
};

/// A plan, and the package that the runtime would read of it.
struct Planned {
  explicit Planned(const std::string& text)
      : plan(plan_of(text, {"75", "80", "90a"})),
        bytes(PackageWriter(make_index(plan)).draft()),
        file(bytes, "p") {}

  Plan plan;
  std::string bytes;
  PackageFile file;
};

/// Every request, those that leave axes out included.
void for_each_request(const std::function<void(const Values&)>& visit) {
  Choices choices;
  for (std::uint32_t axis = 0; axis < axis_count; ++axis) choices[axis] = {0, 1, 2, none};
  for_each_combination(choices, Values(axis_count, none), visit);
}

/// By the manual, from the manifest as it was read, for a request that gives every axis.
bool is_offered(const Manifest& manifest, const Values& values, Architecture architecture) {
  return std::ranges::all_of(manifest.kernels, [&](const PartSpec& kernel) {
    const auto chosen = std::ranges::find_if(kernel.cases, [&](const CaseSpec& each) {
      return matches_any(each.architectures, architecture) && holds(each.when.terms, values);
    });
    const bool own = chosen != kernel.cases.end() && chosen->definition.exclude;
    const auto& list = own ? chosen->definition.exclude : kernel.definition.exclude;
    return std::ranges::none_of(list.value_or(std::vector<Clause>()),
                                [&](const Clause& each) { return holds(each.terms, values); });
  });
}

void for_each_plan(const std::function<void(const Planned&)>& check) {
  int planned = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    const std::string text = RandomManifest(seed).text();
    SCOPED_TRACE(text);
    if (const std::string messages = messages_of(text, {"75", "80", "90a"});
        contains(messages, "error")) {
      EXPECT_THAT(messages, testing::ContainsRegex("excludes every comb|offers nothing"));
      continue;
    }
    check(Planned(text));
    ++planned;
  }
  EXPECT_GT(planned, 50);
}

TEST(Resolver, ThePlannerBuildsExactlyWhatTheRuntimeOffers) {
  for_each_plan([](const Planned& both) {
    const Plan& plan = both.plan;
    std::set<std::tuple<std::uint32_t, size_t, size_t>> reached;
    for (std::uint32_t kernel = 0; kernel < 2; ++kernel) {
      for_each_request([&](const Values& given) {
        const auto [rules, query] = with_rules(both.file, {kernel, given});
        for (size_t i = 0; i < plan.architectures.size(); ++i) {
          const Resolution stored = resolve(rules, query, plan.architectures[i]);
          const Resolution planned = resolve(plan.rules[0], query, plan.architectures[i]);
          ASSERT_TRUE(stored.verdict == planned.verdict && stored.values == planned.values);
          if (stored.verdict == Resolution::Verdict::missing_value) continue;
          ASSERT_EQ(stored.offered(),
                    is_offered(*plan.manifest, stored.values, plan.architectures[i]));
          if (!stored.offered()) continue;
          reached.insert({{0, i, stored.values[0] * value_count + stored.values[1]},
                          {1, i, stored.values[2]}});
        }
      });
    }
    std::set<std::tuple<std::uint32_t, size_t, size_t>> built;
    for (const auto& [key, places] : plan.grids) {
      for (size_t cell = 0; cell < places.size(); ++cell) {
        if (places[cell].unit != none) built.emplace(key.part, key.architecture, cell);
      }
    }
    EXPECT_EQ(built, reached);
  });
}

TEST(Resolver, CountsAndPrelinksAreThoseOfTheRequestsThatTheRuntimeOffers) {
  for_each_plan([](const Planned& both) {
    std::set<Values> offered;
    size_t prelinks = 0;
    for_each_request([&](const Values& given) {
      if (std::ranges::count(given, none) > 0) return;
      const auto [rules, query] = with_rules(both.file, {0, given});
      for (const Capability device : {Capability{7, 5}, {8, 0}, {9, 0}}) {
        if (std::ranges::none_of(resolve(rules, query, device), &Resolution::offered)) continue;
        offered.insert(given);
        prelinks += 2;
      }
    });
    Budget budget;
    EXPECT_NEAR(27 * offered_share({3, 3, 3}, both.plan.rules[0], budget), offered.size(), 1e-9);
    EXPECT_EQ(both.plan.prelinks.size(), prelinks);
  });
}

TEST(Resolver, StripKeepsExactlyTheArchitecturesThatSomeRequestEndsAt) {
  for_each_plan([](const Planned& both) {
    const RuledRequest kernel = with_rules(both.file, {1, Values(axis_count, none)});
    std::set<std::string> ends;
    for_each_request([&](const Values& given) {
      const auto all = resolve(kernel.rules, {1, given, kernel.query.needed}, Capability{9, 0});
      const auto first = std::ranges::find_if(all, &Resolution::offered);
      if (first != all.end()) ends.insert(first->architecture.name());
    });
    std::set<std::string> kept;
    for (const Architecture each :
         architectures_taken(axis_sizes(both.file.index()), kernel.rules, kernel.query, {9, 0}))
      kept.insert(each.name());
    EXPECT_EQ(kept, ends);
  });
}

TEST(Resolver, ExclusionsThatShareNoAxisAreCountedApart) {
  Rules rules{.architectures = {{75}}, .members = {{}}};
  for (std::uint32_t axis = 0; axis < 60; axis += 2)
    rules.members[0].excluded.push_back({{axis, {0}}, {axis + 1, {1}}});
  Budget budget(100'000);
  EXPECT_NEAR(offered_share(AxisSizes(60, 2), rules, budget), std::pow(0.75, 30), 1e-15);
}

}  // namespace
