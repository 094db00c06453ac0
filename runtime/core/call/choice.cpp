// What a CallPlan does in each call.
#include <algorithm>

#include "call/call_plan.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

[[gnu::noinline]] const Formula* first_false(const Formulas& conditions, Addresses arguments) {
  for (const Formula& each : conditions) {
    if (each(arguments) == 0) return &each;
  }
  return nullptr;
}

size_t CallPlan::first_fit(size_t first, Addresses arguments) const {
  for (size_t i = first; i < candidates.size(); ++i) {
    if (candidates[i].meets_requirements(arguments)) return i;
  }
  refuse_all(first, arguments);
}

size_t CallPlan::tuned(size_t usual, Addresses arguments) const {
  const ChoiceTable& table = candidates[usual].table;
  if (table.branches.empty()) return usual;
  const ChoiceTable::Branch* leaf = table.branches.data();
  while (!leaf->is_leaf()) leaf = table.after(leaf, arguments);
  if (leaf->target >= ChoiceTable::stale) return usual;
  return !leaf->needs_check || candidates[leaf->target].meets_requirements(arguments) ? leaf->target
                                                                                      : usual;
}

Decision CallPlan::decide_from(size_t first, Addresses arguments) const {
  const size_t usual = first_fit(first, arguments);
  const size_t chosen = tuned(usual, arguments);
  Decision decision{chosen, geometry(candidates[chosen], arguments)};
  // A table reaches beyond the sizes that were measured, where a winner may outgrow the device.
  if (chosen == usual || fits_device(decision.config)) return decision;
  return {usual, geometry(candidates[usual], arguments)};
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
  if (const auto& all = candidate.specializations; !all.empty()) {
    config.cooperative = config.programmatic = false;
    all[specialization_for(all, arguments)].complete(config);
    return config;
  }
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
