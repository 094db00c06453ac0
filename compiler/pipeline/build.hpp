// A manifest to a package: planning, the unit steps, and packing.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "plan/plan.hpp"
#include "step/settings.hpp"
#include "tools/toolkit.hpp"

namespace kernpack::compiler {

/// How a build reports. These are called on several threads.
struct BuildEvents {
  /// Receives warnings, ready to print.
  std::function<void(std::string_view)> warn = [](std::string_view) {};
  /// Some work begins, one of about `total`.
  std::function<void(std::string_view work, size_t total)> begin = [](std::string_view, size_t) {};
  /// Receives the path of each file that a step has read.
  std::function<void(const std::string&)> read = [](const std::string&) {};
};

struct Build {
  /// Has the manifest, and no messages.
  Diagnostics manifest;
  const Toolkit& toolkit;
  PlanSettings plan;
  BuildSettings settings = {};
  /// Zero means one for each core.
  unsigned jobs = 0;
  BuildEvents events = {};
};

/// Gives the bytes of the package. Throws a Failure that points into the manifest.
std::string build(const Build& request);

/// The last stage alone, for a build tool that has run the unit steps itself. `folder` has their
/// results, and keeps what a later call can use again.
std::string finish_build(const Build& request, const std::string& folder);

/// The first stage alone. Warnings stay in `diagnostics`.
Plan plan_package(Diagnostics& diagnostics, const PlanSettings& settings);

}  // namespace kernpack::compiler
