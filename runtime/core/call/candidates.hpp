// The variants that may serve a call, in the order in which it tries them.
#pragma once

#include <functional>
#include <optional>

#include "package/recipe.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// The most combinations that the axes of one `choose` may make.
inline constexpr std::uint64_t most_candidates = 4096;

/// Is given a variant, its call, and whether each axis that was picked has its default. It says
/// whether to go on.
using VisitCandidate = std::function<bool(const Recipe&, const format::Call&, bool is_default)>;

/// Visits what the request leaves open: for each architecture that serves the device, most specific
/// first, each combination of the axes in `choose`. The last axis varies fastest, and each has its
/// default first and then its declared order. Without a device every architecture counts.
/// Throws if the kernel has no call, or if nothing is offered.
void for_each_candidate(const PackageFile& file, const Request& request,
                        std::optional<Capability> device, const VisitCandidate& visit);

}  // namespace kernpack::inline KERNPACK_ABI::detail
