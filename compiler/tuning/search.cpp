#include "tuning/search.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/hash.hpp"
#include "tuning/fit.hpp"
#include "tuning/tree.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// The default, and those that would be it if the earlier ones' requirements failed.
std::vector<size_t> leaders_of(const Space& space, const Standing& standing) {
  constexpr size_t most = 4;
  std::vector<size_t> leaders;
  for (const size_t each : standing.open) {
    if (space.leader(each) == each && leaders.size() < most) leaders.push_back(each);
  }
  return leaders;
}

std::vector<size_t> shortlist_for(const Space& space, size_t usual,
                                  const std::vector<const Standing*>& standings) {
  std::vector<Example> examples;
  bool is_measured = false;
  for (const Standing* standing : standings) {
    if (!standing->times.contains(usual)) continue;
    is_measured |= standing->open[0] == usual;
    auto times = standing->times;
    std::erase_if(times, [&](const auto& each) { return !space.may_replace(each.first, usual); });
    const double best = std::ranges::min(std::views::values(times));
    Example example{{}, std::vector<double>(space.plan.candidates.size() - usual, INFINITY)};
    for (const auto& [each, time] : times) example.costs[each - usual] = cost_of_loss(time, best);
    examples.push_back(std::move(example));
  }
  if (examples.empty()) return {};
  auto winners = few_winners(examples, is_measured ? most_winners : most_winners_unmeasured);
  for (size_t& each : winners) each += usual;
  return winners;
}

}  // namespace

std::vector<size_t> fastest_of(const Standing& standing, size_t count) {
  std::vector<size_t> all;
  std::ranges::copy(std::views::keys(standing.times), std::back_inserter(all));
  std::ranges::stable_sort(all, {}, [&](size_t each) { return standing.times.at(each); });
  all.resize(std::min(all.size(), count));
  return all;
}

std::vector<size_t> next_to_screen(const Space& space, const Standing& standing,
                                   const std::set<size_t>& promising, size_t budget) {
  const size_t spent = standing.times.size();
  std::vector<size_t> rest = standing.open;
  std::erase_if(rest, [&](size_t each) { return standing.times.contains(each); });
  if (standing.open.size() <= budget) return rest;
  if (spent >= budget) return {};

  const std::vector<size_t> leaders = leaders_of(space, standing);
  std::ranges::sort(rest, {}, [&](size_t each) {
    return std::tuple(each != standing.open[0], std::ranges::count(leaders, each) == 0,
                      !promising.contains(each), KeyBuilder().add(each).key());
  });
  const size_t sample = (budget + 1) / 2;
  std::vector<size_t> next;
  for (const size_t centre : fastest_of(standing, spent >= sample ? spent : 0)) {
    std::ranges::copy_if(rest, std::back_inserter(next),
                         [&](size_t each) { return space.are_neighbours(centre, each); });
    if (!next.empty()) break;
  }
  if (next.empty()) next = rest;
  next.resize(std::min(next.size(), (spent < sample ? sample : budget) - spent));
  return next;
}

std::vector<std::set<size_t>> pick_finalists(const Space& space,
                                             const std::vector<Standing>& standings) {
  std::map<size_t, std::vector<const Standing*>> served;
  for (const Standing& standing : standings) {
    for (const size_t usual : leaders_of(space, standing)) served[usual].push_back(&standing);
  }
  std::map<size_t, std::vector<size_t>> shortlists;
  for (const auto& [usual, own] : served) shortlists[usual] = shortlist_for(space, usual, own);

  std::vector<std::set<size_t>> all;
  for (const Standing& standing : standings) {
    const std::vector<size_t> first = fastest_of(standing, 3);
    std::set<size_t>& finalists = all.emplace_back(first.begin(), first.end());
    for (const size_t usual : leaders_of(space, standing)) {
      finalists.insert(usual);
      for (const size_t each : shortlists[usual]) {
        if (std::ranges::binary_search(standing.open, each)) finalists.insert(each);
      }
    }
  }
  return all;
}

}  // namespace kernpack::compiler
