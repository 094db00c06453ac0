// A kernel's variant and those of its slots as one compilation, the way that plain templates are.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/plan.hpp"

namespace kernpack::compiler {

/// The variants that an offered request reaches, the module's first.
std::vector<Place> places_of(const Plan& plan, std::uint32_t module,
                             const detail::Resolution& resolution);

/// Why they cannot be compiled together, in words that follow "since".
std::optional<std::string> obstacle_to_whole(const Plan& plan, const std::vector<Place>& places);

/// Their unit and their variant, if there is no obstacle.
Expansion whole_program(const Plan& plan, const std::vector<Place>& places);

/// Adds units for the prelinks of native kernels that have slots. Reports what is left without any
/// form.
void plan_whole_programs(Plan& plan, Diagnostics& diagnostics, Budget& budget);

}  // namespace kernpack::compiler
