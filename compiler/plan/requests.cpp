#include "plan/requests.hpp"

#include <algorithm>
#include <map>

namespace kernpack::compiler {

using namespace detail;

namespace {

void combine(Choices::const_iterator choice, Choices::const_iterator end, Values& values,
             const std::function<void(const Values&)>& visit) {
  if (choice == end) return visit(values);
  for (const std::uint32_t value : choice->second) {
    values.at(choice->first) = value;
    combine(std::next(choice), end, values, visit);
  }
}

/// The exclusions that may still hold, and the axis to try next: one of the exclusion that is
/// nearest to holding. Nothing if one holds.
std::optional<std::pair<Exclusions, std::uint32_t>> narrow(const Exclusions& exclusions,
                                                           const Values& values, Budget& budget) {
  budget.spend(1 + exclusions.size() / 2);
  std::pair<Exclusions, std::uint32_t> left({}, none);
  size_t fewest_open = SIZE_MAX;
  for (const Condition* exclusion : exclusions) {
    if (!may_hold(*exclusion, values)) continue;
    size_t open = 0;
    std::uint32_t open_axis = none;
    for (const auto& term : *exclusion) {
      if (values[term.first] == none) std::tie(open, open_axis) = std::pair(open + 1, term.first);
    }
    if (open == 0) return std::nullopt;
    left.first.push_back(exclusion);
    if (open < fewest_open) std::tie(fewest_open, left.second) = std::pair(open, open_axis);
  }
  return left;
}

bool search(const AxisSizes& sizes, Values& values, const Exclusions& exclusions, Budget& budget) {
  const auto left = narrow(exclusions, values, budget);
  if (!left || left->first.empty()) return left.has_value();
  const auto& [live, axis] = *left;
  for (values[axis] = 0; values[axis] < sizes[axis]; ++values[axis]) {
    if (search(sizes, values, live, budget)) return true;
  }
  values[axis] = none;
  return false;
}

/// Counts as a search does, but through every branch. Branches that leave the same question share
/// its answer, so exclusions that have no axis in common cost their sum and not their product.
class ShareCounter {
 public:
  ShareCounter(const AxisSizes& sizes, Budget& budget) : sizes_(sizes), budget_(budget) {}

  /// The share of the values' completions that pass at least one of the lists.
  long double share(const std::set<Exclusions>& lists, Values& values) {
    std::pair<std::set<Exclusions>, AxisSet> question;
    std::uint32_t axis = none;
    for (const Exclusions& list : lists) {
      const auto left = narrow(list, values, budget_);
      if (!left) continue;
      if (left->first.empty()) return 1;
      axis = left->second;
      for (const Condition* exclusion : *question.first.insert(left->first).first) {
        for (const auto& term : *exclusion) {
          if (values[term.first] == none) question.second.insert(term.first);
        }
      }
      budget_.spend(8 + left->first.size() + 4 * question.second.size());
    }
    if (axis == none) return 0;
    if (const auto known = answers_.find(question); known != answers_.end()) return known->second;
    long double sum = 0;
    for (values[axis] = 0; values[axis] < sizes_[axis]; ++values[axis])
      sum += share(question.first, values);
    values[axis] = none;
    return answers_[question] = sum / sizes_[axis];
  }

 private:
  const AxisSizes& sizes_;
  Budget& budget_;
  std::map<std::pair<std::set<Exclusions>, AxisSet>, long double> answers_;
};

void add_axes(const Condition& condition, AxisSet& axes) {
  for (const auto& term : condition) axes.insert(term.first);
}

}  // namespace

Choices every_value(const AxisSizes& sizes, const AxisSet& axes) {
  Choices choices;
  for (const std::uint32_t axis : axes) {
    std::vector<std::uint32_t>& values = choices[axis];
    for (std::uint32_t value = 0; value < sizes.at(axis); ++value) values.push_back(value);
  }
  return choices;
}

std::uint64_t count_combinations(const Choices& choices) {
  std::uint64_t product = 1;
  for (const auto& [axis, values] : choices)
    product = std::min<std::uint64_t>(product * values.size(), UINT32_MAX);
  return product;
}

void for_each_combination(const Choices& choices, Values values,
                          const std::function<void(const Values&)>& visit) {
  combine(choices.begin(), choices.end(), values, visit);
}

bool may_hold(const Condition& exclusion, const Values& values) {
  return std::ranges::all_of(exclusion, [&](const auto& term) {
    return values[term.first] == none || term.second.contains(values[term.first]);
  });
}

std::optional<Values> find_offered(const AxisSizes& sizes, Values fixed,
                                   const Exclusions& exclusions, Budget& budget) {
  if (!search(sizes, fixed, exclusions, budget)) return std::nullopt;
  return fixed;
}

long double offered_share(const AxisSizes& sizes, const Rules& rules, Budget& budget) {
  AxisSet tested;
  for (const MemberRules& member : rules.members) {
    for (const CaseRules& each : member.cases) add_axes(each.when, tested);
  }
  const Choices choices = every_value(sizes, tested);
  ShareCounter counter(sizes, budget);
  long double sum = 0;
  for_each_combination(choices, Values(sizes.size(), none), [&](Values values) {
    std::set<Exclusions> lists;
    for (const Architecture architecture : rules.architectures)
      lists.insert(exclusions_for(rules, values, architecture));
    sum += counter.share(lists, values);
  });
  return sum / count_combinations(choices);
}

std::vector<Architecture> architectures_taken(const AxisSizes& sizes, const Rules& rules,
                                              const Query& kernel, Capability device) {
  constexpr std::uint64_t most_tried = 200'000;
  std::vector<Architecture> serving = rules.architectures;
  std::erase_if(serving, [&](Architecture each) { return !each.serves(device); });
  // Only a case can make two architectures answer differently.
  bool differ = false;
  AxisSet named;
  AxisSet defaulted;
  for (const Condition& condition : rules.impossible) add_axes(condition, named);
  for (const MemberRules& member : rules.members) {
    for (const Condition& condition : member.excluded) add_axes(condition, named);
    for (const auto& [axis, value] : member.defaults) defaulted.insert(axis);
    for (const CaseRules& each : member.cases) {
      differ |= each.excluded || !each.defaults.empty();
      add_axes(each.when, named);
      for (const Condition& condition : each.excluded.value_or(std::vector<Condition>()))
        add_axes(condition, named);
      for (const auto& [axis, value] : each.defaults) named.insert(*defaulted.insert(axis).first);
    }
  }
  if (!differ) serving.resize(std::min<size_t>(serving.size(), 1));
  Choices choices = every_value(sizes, named);
  for (auto& [axis, values] : choices) {
    if (defaulted.contains(axis)) values.push_back(none);
  }
  if (serving.size() <= 1 || count_combinations(choices) > most_tried) return serving;

  std::vector<Architecture> taken;
  Query query = kernel;
  for_each_combination(choices, Values(sizes.size(), 0), [&](const Values& values) {
    query.given = values;
    const std::vector<Resolution> resolutions = resolve(rules, query, device);
    const auto first = std::ranges::find_if(resolutions, &Resolution::offered);
    if (first != resolutions.end() && std::ranges::count(taken, first->architecture) == 0)
      taken.push_back(first->architecture);
  });
  return taken;
}

}  // namespace kernpack::compiler
