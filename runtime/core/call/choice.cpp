// What a CallPlan does in each call.
#include <algorithm>

#include "call/call_plan.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

size_t CallPlan::choose(Addresses arguments, size_t first) const {
  const auto fails = [&](const Formula& each) { return each(arguments) == 0; };
  for (size_t i = first; i < candidates.size(); ++i) {
    if (std::ranges::none_of(candidates[i].requirements, fails)) return i;
  }
  refuse("no variant meets its `requires`" + describe_losers(first, candidates.size(), arguments));
}

std::int64_t CallPlan::length(const Formula& formula, const char* key, std::int64_t least,
                              Addresses arguments) const {
  const std::int64_t value = formula(arguments);
  if (value < least || value > INT32_MAX) refuse_range(key, formula, arguments);
  return value;
}

LaunchConfig CallPlan::geometry(const Candidate& candidate, Addresses arguments) const {
  const auto extent = [&](const Formulas& formulas, const char* key, std::int64_t least) {
    const auto along = [&](size_t i) {
      return i < formulas.size() ? length(formulas[i], key, least, arguments) : 1;
    };
    return Dim3{along(0), along(1), along(2)};
  };
  LaunchConfig config{.grid = extent(candidate.grid, "the grid", 0),
                      .cooperative = candidate.call->cooperative(),
                      .programmatic = candidate.call->programmatic()};
  // Nothing is launched, so the block may well follow from a size of zero too.
  if (is_empty(config.grid)) return config;
  config.block = extent(candidate.block, "the block", 1);
  if (!candidate.cluster.empty()) config.cluster = extent(candidate.cluster, "the cluster", 1);
  if (!candidate.shared_memory.empty())
    config.shared_memory = length(candidate.shared_memory[0], "the shared memory", 0, arguments);
  return config;
}

void CallPlan::check_arrays(Addresses arguments) const {
  const auto is_null = [&](const ArrayPlan& array) { return array.is_null(arguments); };
  const auto is_negative = [&](const Formula& size) { return size(arguments) < 0; };
  if (std::ranges::any_of(arrays, is_null) || std::ranges::any_of(known_sizes_, is_negative))
    check_each_array(arguments);
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
