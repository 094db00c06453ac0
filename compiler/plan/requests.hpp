// Questions about all the requests that some rules offer, of which there may be trillions. The
// planner and the commands that read packages share these.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "package/resolver.hpp"
#include "plan/budget.hpp"

namespace kernpack::compiler {

/// How many values each axis has.
using AxisSizes = std::vector<std::uint32_t>;
using Exclusions = std::vector<const detail::Condition*>;

/// For some axes, the positions of some of their values.
using Choices = std::map<std::uint32_t, std::vector<std::uint32_t>>;

Choices every_value(const AxisSizes& sizes, const detail::AxisSet& axes);
/// How many combinations they make, or UINT32_MAX if it is more than that.
std::uint64_t count_combinations(const Choices& choices);
/// Calls `visit` with the values under each combination, the last axis varying fastest.
void for_each_combination(const Choices& choices, detail::Values values,
                          const std::function<void(const detail::Values&)>& visit);

/// Whether the exclusion holds for some values of the axes that have none.
bool may_hold(const detail::Condition& exclusion, const detail::Values& values);

/// Gives values to some axes that have none, so that no exclusion can hold, whatever the rest get.
std::optional<detail::Values> find_offered(const AxisSizes& sizes, detail::Values fixed,
                                           const Exclusions& exclusions, Budget& budget);

/// The share of the combinations that at least one architecture offers.
long double offered_share(const AxisSizes& sizes, const detail::Rules& rules, Budget& budget);

/// The architectures that some request of a kernel ends at on a device. The query gives no value.
/// If there are too many requests to tell, all that serve the device.
std::vector<Architecture> architectures_taken(const AxisSizes& sizes, const detail::Rules& rules,
                                              const detail::Query& kernel, Capability device);

}  // namespace kernpack::compiler
