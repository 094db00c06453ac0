#include "plan/sharing.hpp"

#include <algorithm>

namespace kernpack::compiler {

using namespace detail;

namespace {

/// Whether `test` holds for the places of the two parts in each of their common combinations.
template <class Test>
bool all_places(const Plan& plan, std::uint32_t first, std::uint32_t second, const Test& test) {
  const Axes& axes = plan.manifest->axes;
  AxisSet varied = plan.graph.parts[first].axes;
  varied.insert(plan.graph.parts[second].axes.begin(), plan.graph.parts[second].axes.end());
  for (std::uint32_t architecture = 0; architecture < plan.architectures.size(); ++architecture) {
    if (!plan.grids.contains({first, architecture})) continue;
    Values values(axes.all().size(), 0);
    const auto place = [&](std::uint32_t part) {
      return plan.grids.at({part, architecture})[axes.offset(plan.graph.parts[part].axes, values)];
    };
    do {
      const Place a = place(first);
      const Place b = place(second);
      if (a.unit != none && b.unit != none && !test(a, b)) return false;
    } while (axes.advance(varied, values));
  }
  return true;
}

bool same_sources(const UnitSpec& a, const UnitSpec& b) {
  return a.foreign == b.foreign &&
         std::ranges::equal(a.sources, b.sources, {}, normal_path, normal_path);
}

/// What `exclude` and `only` rule out. Nothing if a case has either of its own.
std::optional<std::set<Condition>> own_exclusions(const Rules& rules) {
  std::set<Condition> all;
  for (const MemberRules& kernel : rules.members) {
    for (const CaseRules& option : kernel.cases) {
      if (option.excluded) return std::nullopt;
    }
    all.insert(kernel.excluded.begin(), kernel.excluded.end());
  }
  return all;
}

std::set<std::uint32_t> open_slots_of(const Plan& plan, const Part& part) {
  auto slots = part.reached_slots;
  std::erase_if(slots, [&](std::uint32_t slot) { return !plan.graph.parts[slot].first().open; });
  return slots;
}

}  // namespace

std::optional<std::string> obstacle_to_sharing(const Plan& plan, std::uint32_t first,
                                               std::uint32_t second) {
  const Part& a = plan.graph.parts[first];
  const Part& b = plan.graph.parts[second];
  if (a.reached_axes != b.reached_axes) return "they vary over different axes";
  if (a.axes != b.axes && plan.manifest->axes.combinations(a.reached_axes) > max_variants)
    return "together they have too many variants";
  if (plan.architectures_of(first) != plan.architectures_of(second))
    return "they are built for different architectures";
  const auto a_excludes = own_exclusions(plan.rules[first]);
  const auto b_excludes = own_exclusions(plan.rules[second]);
  if (!a_excludes || !b_excludes) return "a case of theirs has its own `exclude` or `only`";
  if (a_excludes != b_excludes) return "they exclude different combinations";
  if (open_slots_of(plan, a) != open_slots_of(plan, b)) return "they use different open slots";
  const auto all_units = [&](const auto& test) {
    return all_places(plan, first, second, [&](Place x, Place y) {
      return test(plan.units[x.unit], plan.units[y.unit]);
    });
  };
  if (!all_units(same_sources)) return "they have different sources";
  if (!all_units([](const UnitSpec& x, const UnitSpec& y) { return x.options == y.options; })) {
    return "they have different options";
  }
  const LanguageTraits* alone = nullptr;
  all_units([&](const UnitSpec& x, const UnitSpec&) {
    alone = typed_by_signature(x.sources);
    return alone == nullptr;
  });
  if (alone != nullptr) return concat(alone->name, " is compiled one kernel at a time");
  return std::nullopt;
}

bool link_alike(const Plan& plan, std::uint32_t first, std::uint32_t second) {
  return all_places(plan, first, second, [&](Place x, Place y) {
    const VariantSpec& a = plan.units[x.unit].variants[x.position];
    const VariantSpec& b = plan.units[y.unit].variants[y.position];
    return a.uses == b.uses && a.links == b.links;
  });
}

}  // namespace kernpack::compiler
