#include "package/resolver.hpp"

#include <algorithm>

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

void fill(Values& values, const Defaults& defaults) {
  for (const auto& [axis, value] : defaults) {
    if (values[axis] == none) values[axis] = value;
  }
}

}  // namespace

Values with_defaults(const MemberRules& kernel, Values values, Architecture architecture) {
  Values plain = values;
  fill(plain, kernel.defaults);
  if (const std::uint32_t chosen = case_for(kernel, plain, architecture); chosen != none)
    fill(values, kernel.cases[chosen].defaults);
  fill(values, kernel.defaults);
  return values;
}

bool holds(const Condition& condition, const Values& values) {
  return std::ranges::all_of(
      condition, [&](const auto& term) { return term.second.contains(values[term.first]); });
}

std::uint32_t case_for(const MemberRules& member, const Values& values, Architecture architecture) {
  for (std::uint32_t i = 0; i < member.cases.size(); ++i) {
    const CaseRules& each = member.cases[i];
    if (std::ranges::count(each.architectures, architecture) > 0 && holds(each.when, values))
      return i;
  }
  return none;
}

std::vector<const Condition*> exclusions_for(const Rules& rules, const Values& values,
                                             Architecture architecture) {
  std::vector<const Condition*> exclusions;
  const auto add = [&](const std::vector<Condition>& list) {
    for (const Condition& condition : list) exclusions.push_back(&condition);
  };
  add(rules.impossible);
  for (const MemberRules& member : rules.members) {
    const std::uint32_t chosen = case_for(member, values, architecture);
    const bool replaced = chosen != none && member.cases[chosen].excluded;
    add(replaced ? *member.cases[chosen].excluded : member.excluded);
  }
  return exclusions;
}

Resolution resolve(const Rules& rules, const Query& query, Architecture architecture) {
  using Verdict = Resolution::Verdict;
  const Values known = with_defaults(rules.members[query.member], query.given, architecture);
  Values values(known.size(), none);
  for (const std::uint32_t axis : query.needed) {
    if (known[axis] == none) return {architecture, Verdict::missing_value, {}, axis};
    values[axis] = known[axis];
  }
  for (const Condition* exclusion : exclusions_for(rules, known, architecture)) {
    if (holds(*exclusion, values))
      return {architecture, Verdict::excluded, std::move(values), none, exclusion};
  }
  return {architecture, Verdict::offered, std::move(values)};
}

std::vector<Resolution> resolve(const Rules& rules, const Query& query, Capability device) {
  std::vector<Resolution> resolutions;
  resolutions.reserve(rules.architectures.size());
  for (const Architecture architecture : rules.architectures) {
    resolutions.push_back(architecture.serves(device)
                              ? resolve(rules, query, architecture)
                              : Resolution{architecture, Resolution::Verdict::other_device});
  }
  return resolutions;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
