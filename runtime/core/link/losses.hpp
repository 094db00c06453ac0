// Tells people which routes were not taken, and why.
#pragma once

#include <string>
#include <vector>

#include <kernpack/error.hpp>

#include "link/selection.hpp"
#include "package/recipe.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// An attempt, or a whole architecture, that was not taken.
struct Loss {
  Architecture architecture;
  Obstacle obstacle;
  /// Nothing for a whole architecture.
  std::optional<Route> route = {};
  Form form = Form::lto;
};

/// As "lto", "ptx (driver)" or "prelinked".
std::string describe_route(Route route, Form form);
/// One aligned line for each.
std::string describe_losses(const std::vector<Loss>& losses);

/// Throws an Error with every loss under the heading, and each distinct remedy.
[[noreturn]] void throw_losses(const std::string& heading, const std::vector<Loss>& losses,
                               Capability device);

/// Logs, once, if a route lost that would have given faster code than `form` of this recipe.
void warn_of_slower_route(const PackageFile& file, const Recipe& recipe, Form form,
                          const std::vector<Loss>& losses);

}  // namespace kernpack::inline KERNPACK_ABI::detail
