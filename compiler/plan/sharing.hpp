// Whether kernels can be put in one module without a change in what they mean or offer.
#pragma once

#include <optional>
#include <string>

#include "plan/plan.hpp"

namespace kernpack::compiler {

/// Why the kernels of two parts cannot link as one library, in words that follow "since".
std::optional<std::string> obstacle_to_sharing(const Plan& plan, std::uint32_t first,
                                               std::uint32_t second);

/// Whether they have the same slots and linked files, so that those cannot clash in one library.
bool link_alike(const Plan& plan, std::uint32_t first, std::uint32_t second);

}  // namespace kernpack::compiler
