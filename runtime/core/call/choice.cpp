// What a CallPlan does in each call.
#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "call/call_plan.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

[[noreturn, gnu::cold]] void refuse_range(const CallPlan& plan, std::string_view what,
                                          const Formula& formula, Addresses arguments) {
  plan.refuse(concat(what, " cannot be ", formula(arguments), ", which comes from ",
                     formula.describe(arguments)));
}

[[noreturn, gnu::cold]] void refuse_null(const CallPlan& plan, const ArrayPlan& array) {
  plan.refuse(concat("'", view(array.stored->name()), "' is null, and is not optional"));
}

}  // namespace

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
  if (value < least || value > INT32_MAX) refuse_range(*this, key, formula, arguments);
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
  const size_t passed = entry.parameters().size() + sizes_needed;
  for (const ArrayPlan& array : arrays) {
    const void* address = nullptr;
    std::memcpy(static_cast<void*>(&address),
                static_cast<const char*>(arguments[array.operand.argument]) + array.operand.offset,
                sizeof address);
    if (address == nullptr && array.stored->optional()) continue;
    bool may_be_empty = false;
    for (const Formula& size : array.shape) {
      const bool is_known = size.arguments_needed() <= passed;
      const std::int64_t value = is_known ? size(arguments) : 0;
      if (value < 0) refuse_range(*this, "a size", size, arguments);
      may_be_empty |= value == 0;
    }
    if (address == nullptr && !may_be_empty) refuse_null(*this, array);
  }
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
