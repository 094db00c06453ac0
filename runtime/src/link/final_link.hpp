// Carries out one route: gathers a recipe's inputs, links them, and checks the result.
#pragma once

#include <string>

#include "link/selection.hpp"
#include "package/recipe.hpp"

namespace kernpack::detail {

enum class Output {
  cubin,
  /// The PTX that LTO makes, or that the PTX route would assemble.
  ptx,
};

Offer offer_of(const PackageFile& file, const Recipe& recipe, Capability device);

/// The attempt has no obstacle. An attempt that stops at PTX gives PTX if the machine has no
/// driver.
std::string final_link(const PackageFile& file, const Recipe& recipe, const Attempt& attempt,
                       const Machine& machine, Output output = Output::cubin);

/// The cubin for a prelinked attempt, and the form that it was linked from.
std::pair<std::string, Form> prelinked_cubin(const PackageFile& file, const Recipe& recipe,
                                             Architecture target);

bool is_cubin(std::string_view code);

}  // namespace kernpack::detail
