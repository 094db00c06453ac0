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
      for (std::uint32_t value = 0; value < axis.values.size(); ++value) others.insert(value);
      for (const std::uint32_t value : axis.allowed[row]) others.erase(value);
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

/// Adds conditions that hold just where `so_far` does and none of the `allowed`. The axes before
/// `first` are settled. Values of an axis that the same clauses allow are dealt with together.
void add_complement(const std::vector<const Condition*>& allowed, std::uint32_t first,
                    const Condition& so_far, const Axes& axes, Budget& budget,
                    std::vector<Condition>& into) {
  if (allowed.empty()) {
    for (const auto& [axis, values] : so_far) budget.spend(8 * values.size());
    return into.push_back(so_far);
  }
  std::uint32_t axis = none;
  for (const Condition* each : allowed) {
    const auto term = each->lower_bound(first);
    if (term == each->end()) return;
    axis = std::min(axis, term->first);
  }
  budget.spend(allowed.size() * axes[axis].values.size() / 8 + 1);
  std::map<std::vector<size_t>, std::set<std::uint32_t>> groups;
  for (std::uint32_t value = 0; value < axes[axis].values.size(); ++value) {
    std::vector<size_t> left;
    for (size_t i = 0; i < allowed.size(); ++i) {
      if (!allowed[i]->contains(axis) || allowed[i]->at(axis).contains(value)) left.push_back(i);
    }
    groups[left].insert(value);
  }
  for (const auto& [positions, values] : groups) {
    std::vector<const Condition*> left;
    left.reserve(positions.size());
    for (const size_t i : positions) left.push_back(allowed[i]);
    Condition narrower = so_far;
    if (groups.size() > 1) narrower[axis] = values;
    add_complement(left, axis + 1, narrower, axes, budget, into);
  }
}

/// A case may replace `exclude` and `only` each by itself.
std::optional<std::vector<Condition>> excluded_by(const Definition& own, const Definition& outer,
                                                  const Axes& axes, Budget& budget) {
  if (!own.exclude && !own.only) return std::nullopt;
  std::vector<Condition> conditions;
  for (const Clause& clause : (own.exclude ? own : outer).exclude.value_or(std::vector<Clause>()))
    conditions.push_back(clause.terms);
  if (const auto& only = (own.only ? own : outer).only) {
    std::vector<const Condition*> allowed;
    for (const Clause& clause : *only) allowed.push_back(&clause.terms);
    add_complement(allowed, 0, {}, axes, budget, conditions);
  }
  return conditions;
}

std::vector<Architecture> matching(const std::vector<Architecture>& patterns,
                                   std::vector<Architecture> built) {
  std::erase_if(built, [&](Architecture each) { return !matches_any(patterns, each); });
  return built;
}

MemberRules rules_of(const PartSpec& spec, const Plan& plan, Budget& budget) {
  const auto excluded = [&](const Definition& own) {
    return excluded_by(own, spec.definition, plan.manifest->axes, budget);
  };
  MemberRules rules{defaults_of(spec.definition),
                    excluded(spec.definition).value_or(std::vector<Condition>()),
                    {}};
  for (const CaseSpec& each : spec.cases) {
    rules.cases.push_back({each.when.terms, matching(each.architectures, plan.architectures),
                           defaults_of(each.definition), excluded(each.definition)});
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
      rules.members.push_back(rules_of(*spec, plan, budget));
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
