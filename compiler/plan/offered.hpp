// Decides whether some request gets past a kernel's exclusions, without enumerating requests.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "manifest/axes.hpp"
#include "plan/budget.hpp"

namespace kernpack::compiler {

/// Gives values to some unset axes so that no exclusion can hold, whatever the rest are given.
std::optional<Values> find_offered(const Axes& axes, Values fixed,
                                   const std::vector<const Condition*>& exclusions, Budget& budget);

/// For each sub-axis among `among` whose rows are there too: what each row does not allow.
std::vector<Condition> sub_axis_exclusions(const Axes& axes, const AxisSet& among, Budget& budget);

}  // namespace kernpack::compiler
