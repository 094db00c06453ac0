#include "plan/rules.hpp"

#include <algorithm>

namespace kernpack::compiler {

using namespace detail;

namespace {

/// For each sub-axis among `among` whose rows are there too: what each row does not allow.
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

Defaults defaults_of(const Definition& definition) {
  Defaults defaults;
  for (const auto& [axis, values] : definition.defaults.terms)
    defaults.emplace_back(axis, *values.begin());
  return defaults;
}

std::optional<std::vector<Condition>> excluded_by(const Definition& definition) {
  if (!definition.exclude) return std::nullopt;
  std::vector<Condition> conditions;
  for (const Clause& clause : *definition.exclude) conditions.push_back(clause.terms);
  return conditions;
}

std::vector<Architecture> matching(const std::vector<Architecture>& patterns,
                                   std::vector<Architecture> built) {
  std::erase_if(built, [&](Architecture each) { return !matches_any(patterns, each); });
  return built;
}

MemberRules rules_of(const PartSpec& spec, const std::vector<Architecture>& built) {
  MemberRules rules{defaults_of(spec.definition),
                    excluded_by(spec.definition).value_or(std::vector<Condition>()),
                    {}};
  for (const CaseSpec& each : spec.cases) {
    rules.cases.push_back({each.when.terms, matching(each.architectures, built),
                           defaults_of(each.definition), excluded_by(each.definition)});
  }
  return rules;
}

}  // namespace

void plan_rules(Plan& plan, Diagnostics& diagnostics, Budget& budget) {
  for (const Part& part : plan.graph.parts) {
    budget.blame(part.first().name.at);
    Rules& rules = plan.rules.emplace_back();
    if (!part.is_slot())
      rules.impossible = sub_axis_exclusions(plan.manifest->axes, part.reached_axes, budget);
    for (const PartSpec* spec : part.members) {
      rules.members.push_back(rules_of(*spec, plan.architectures));
      std::vector<Architecture> own = matching(spec->architectures, plan.architectures);
      std::ranges::sort(own, more_specific);
      if (own.empty()) {
        diagnostics.error(spec->architectures_at,
                          concat(spec->title(), " is left with no architecture: the package is ",
                                 "built for ", list_architectures(plan.architectures)));
      } else if (spec != part.members[0] && own != rules.architectures) {
        diagnostics.error(spec->module->at, concat("the kernels of module '", part.name,
                                                   "' must agree on `architectures`"));
      }
      rules.architectures = own;
    }
  }
}

}  // namespace kernpack::compiler
