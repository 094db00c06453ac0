#include "plan/offered.hpp"

#include <algorithm>

namespace kernpack::compiler {

using namespace detail;

namespace {

bool search(const Axes& axes, Values& values, const std::vector<const Condition*>& exclusions,
            Budget& budget) {
  budget.spend(1 + exclusions.size() / 2);
  std::vector<const Condition*> live;
  std::uint32_t next_axis = unset;
  size_t fewest_open = SIZE_MAX;
  for (const Condition* exclusion : exclusions) {
    size_t open = 0;
    std::uint32_t open_axis = unset;
    const bool may_hold = std::ranges::all_of(*exclusion, [&](const auto& term) {
      if (values[term.first] != unset) return term.second.contains(values[term.first]);
      ++open;
      open_axis = term.first;
      return true;
    });
    if (!may_hold) continue;
    if (open == 0) return false;
    live.push_back(exclusion);
    if (open < fewest_open) std::tie(fewest_open, next_axis) = std::pair(open, open_axis);
  }
  if (live.empty()) return true;
  for (std::uint32_t value = 0; value < axes[next_axis].values.size(); ++value) {
    values[next_axis] = value;
    if (search(axes, values, live, budget)) return true;
  }
  values[next_axis] = unset;
  return false;
}

}  // namespace

std::optional<Values> find_offered(const Axes& axes, Values fixed,
                                   const std::vector<const Condition*>& exclusions,
                                   Budget& budget) {
  if (!search(axes, fixed, exclusions, budget)) return std::nullopt;
  return fixed;
}

std::vector<Condition> sub_axis_exclusions(const Axes& axes, const AxisSet& among, Budget& budget) {
  std::vector<Condition> exclusions;
  for (const std::uint32_t position : among) {
    const AxisSpec& axis = axes[position];
    if (!among.contains(axis.parent)) continue;
    for (std::uint32_t row = 0; row < axis.allowed.size(); ++row) {
      budget.spend(8 * axis.values.size());
      std::set<std::uint32_t> others;
      for (std::uint32_t value = 0; value < axis.values.size(); ++value) {
        if (!axis.allowed[row].contains(value)) others.insert(value);
      }
      if (!others.empty()) exclusions.push_back({{axis.parent, {row}}, {position, others}});
    }
  }
  return exclusions;
}

}  // namespace kernpack::compiler
