#include "tuning/fit.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "tuning/call_arguments.hpp"
#include "tuning/decimals.hpp"
#include "tuning/examples.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// One set of finals.
struct Contest {
  const Sizes* sizes;
  std::map<size_t, Timing> timings;
  /// The default for its arguments, even if that has gone stale.
  size_t usual = SIZE_MAX;
};

std::optional<std::int64_t> size_named(const Sizes& sizes, std::string_view name) {
  const auto found = std::ranges::find(sizes, name, &Sizes::value_type::first);
  return found != sizes.end() ? std::optional(found->second) : std::nullopt;
}

/// The integers that a table may ask about: those of the shapes and the launch, and any other that
/// alone tells two contests apart. The rest, such as most strides, follow from those.
std::vector<std::string> telling_sizes(const CallPlan& plan, const std::vector<Contest>& contests) {
  std::set<std::string> read;
  const auto add = [&](const Formulas& formulas) {
    for (const std::string& name : integers_read(plan, formulas)) read.insert(name);
  };
  for (const ArrayPlan& array : plan.arrays) add(array.shape);
  for (const Candidate& each : plan.candidates) {
    for (const Formulas* list : {&each.grid, &each.block, &each.shared_memory}) add(*list);
  }
  const auto tells_apart = [&](const std::string& name) {
    std::map<Sizes, std::int64_t> values;
    return std::ranges::any_of(contests, [&](const Contest& contest) {
      Sizes others = *contest.sizes;
      std::erase_if(others, [&](const auto& each) { return each.first == name; });
      const std::int64_t own = size_named(*contest.sizes, name).value();
      return values.try_emplace(others, own).first->second != own;
    });
  };
  std::vector<std::string> names;
  for (const auto& size : *contests[0].sizes) {
    const std::string& name = size.first;
    const auto node = argument_named(plan, name);
    const auto has_it = [&](const Contest& each) {
      return size_named(*each.sizes, name).has_value();
    };
    if (node && !node->is_pointer && node->argument < plan.arguments_passed() &&
        name.size() <= UINT8_MAX && std::ranges::all_of(contests, has_it) &&
        (read.contains(name) || tells_apart(name)))
      names.push_back(name);
  }
  return names;
}

/// The table for the calls that have one default.
class TableFitter {
 public:
  TableFitter(const Space& space, size_t usual, const std::vector<Contest>& all)
      : space_(space), usual_(usual) {
    std::set<size_t> rivals;
    for (Contest contest : all) {
      if (!contest.timings.contains(usual)) continue;
      if (contest.usual == usual) own_.insert(contests_.size());
      std::erase_if(contest.timings,
                    [&](const auto& each) { return !space.may_replace(each.first, usual); });
      for (const auto& [candidate, timing] : contest.timings) rivals.insert(candidate);
      contests_.push_back(std::move(contest));
    }
    choices_.assign(rivals.begin(), rivals.end());
    names_ = telling_sizes(space.plan, contests_);
    for (const Contest& contest : contests_) measured_.push_back(measured_in(contest));
  }

  void add_to(Fit& fit) const {
    const DecisionTree tree = fit_to(measured_);
    std::set<size_t> winners;
    const std::string words = join(tree.nodes, " ", [&](const DecisionTree::Node& node) {
      if (node.size) return concat(names_[*node.size], '<', node.limit);
      const size_t candidate = *winners.insert(choices_[node.target]).first;
      return candidate == usual_ ? "default" : name_of_variant(space_.id(candidate));
    });
    if (own_.empty() && winners == std::set{usual_}) return;
    fit.winners[usual_] = winners;
    const size_t count = contests_.size();
    fit.tables[space_.id(usual_)] = {
        fenced(words),
        concat(winners.size(), winners.size() == 1 ? " variant" : " variants", " for ", count,
               count == 1 ? " size; " : " sizes; ", describe_held_out_loss())};
    for (const size_t i : own_) {
      Gain gain{*contests_[i].sizes, usual_, choices_[tree.choose(measured_[i].sizes)], {}};
      for (const auto& [candidate, timing] : contests_[i].timings)
        gain.times[candidate] = static_cast<double>(timing.time);
      fit.gains.push_back(std::move(gain));
    }
  }

 private:
  [[nodiscard]] DecisionTree fit_to(const std::vector<Observed>& some) const {
    return fit_tree(examples_from(some, choices_.size()),
                    own_.empty() ? most_winners_unmeasured : most_winners);
  }

  [[nodiscard]] Observed measured_in(const Contest& contest) const {
    Observed measured;
    for (const std::string& name : names_)
      measured.sizes.push_back(size_named(*contest.sizes, name).value());
    for (const auto& [candidate, timing] : contest.timings)
      measured.timings[std::ranges::lower_bound(choices_, candidate) - choices_.begin()] = timing;
    return measured;
  }

  /// Leaves to the default what lies more than a factor of two outside the measured sizes.
  [[nodiscard]] std::string fenced(std::string tree) const {
    for (size_t i = names_.size(); i-- > 0;) {
      const auto size = [&](const Observed& each) { return each.sizes[i]; };
      const auto [lowest, highest] = std::ranges::minmax_element(measured_, {}, size);
      const std::int64_t low = size(*lowest);
      const std::int64_t high = size(*highest);
      if (high < INT64_MAX / 2)
        tree = concat(names_[i], '<', 2 * std::max<std::int64_t>(high, 0) + 1, ' ', tree, " far");
      if (low > 2) tree = concat(names_[i], '<', low - low / 2, " far ", tree);
    }
    return tree;
  }

  /// Each fifth of the sizes is judged by a table that is fitted to the rest.
  [[nodiscard]] std::string describe_held_out_loss() const {
    constexpr size_t folds = 5;
    if (measured_.size() < 3) return "too few to tell what it loses at others";
    double logarithms = 0;
    double worst = 1;
    for (size_t fold = 0; fold < std::min(folds, measured_.size()); ++fold) {
      std::vector<Observed> rest;
      for (size_t i = 0; i < measured_.size(); ++i) {
        if (i % folds != fold) rest.push_back(measured_[i]);
      }
      const DecisionTree tree = fit_to(rest);
      for (size_t i = fold; i < measured_.size(); i += folds) {
        const auto& timings = measured_[i].timings;
        const size_t chosen = tree.choose(measured_[i].sizes);
        const Timing timing = timings.at(timings.contains(chosen) ? chosen : 0);
        const double ratio = static_cast<double>(timing.time) / measured_[i].best_time();
        logarithms += std::log(ratio);
        worst = std::max(worst, ratio);
      }
    }
    const double mean = std::exp(logarithms / static_cast<double>(measured_.size()));
    return concat("at sizes held out of the fit it loses ", fixed_decimal(100 * (mean - 1), 1),
                  "% in the mean and ", fixed_decimal(100 * (worst - 1), 1), "% at worst");
  }

  const Space& space_;
  size_t usual_;
  std::vector<Contest> contests_;
  /// The positions of the contests in which `usual_` really was the default.
  std::set<size_t> own_;
  /// The default, and its rivals in order.
  std::vector<size_t> choices_;
  std::vector<std::string> names_;
  std::vector<Observed> measured_;
};

}  // namespace

Fit fit_tables(const Space& space, const Study& study) {
  const std::set<VariantId> faulty = study.faulty();
  std::map<std::string, size_t> by_values;
  for (size_t i = 0; i < space.plan.candidates.size(); ++i) {
    if (space.leader(i) == i) by_values.emplace(space.describe(i), i);
  }
  const auto leader_like = [&](VariantId id) {
    const auto named = study.variants.find(id);
    const auto found =
        named != study.variants.end() ? by_values.find(named->second) : by_values.end();
    return found != by_values.end() ? found->second : SIZE_MAX;
  };
  std::vector<Contest> contests;
  std::set<size_t> leaders;
  for (const auto& [sizes, findings] : study.findings) {
    for (const auto& [method, timings] : findings.finals) {
      Contest contest{&sizes, {}};
      for (const auto& [id, timing] : timings) {
        const auto candidate = space.find(id);
        contest.usual = std::min(contest.usual, candidate.value_or(leader_like(id)));
        if (!candidate || faulty.contains(id)) continue;
        contest.timings[*candidate] = timing;
        if (space.leader(*candidate) == candidate && !space.is_hidden(*candidate))
          leaders.insert(*candidate);
      }
      contests.push_back(std::move(contest));
    }
  }
  Fit fit;
  for (const size_t usual : leaders) TableFitter(space, usual, contests).add_to(fit);
  std::ranges::stable_sort(fit.gains, {}, &Gain::sizes);
  return fit;
}

std::vector<std::string> stale_variants(const Space& space, const Study& study) {
  std::set<std::string> stale;
  for (const auto& [id, values] : study.variants) stale.insert(values);
  const auto is_reached = [&](const auto& each) {
    const auto candidate = space.find(each.first);
    return candidate && !space.is_hidden(*candidate);
  };
  if (std::ranges::any_of(study.variants, is_reached)) {
    for (const auto& [id, values] : study.variants) {
      if (space.find(id)) stale.erase(values);
    }
  }
  return {stale.begin(), stale.end()};
}

}  // namespace kernpack::compiler
