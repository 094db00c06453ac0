// explain --size: what a call would choose and launch.
#pragma once

#include <optional>

#include "cli/requests.hpp"

namespace kernpack::compiler {

struct ExplainedCall {
  /// For the variant that it chooses.
  detail::Request request;
  /// Each a heading and its text.
  std::vector<std::vector<std::string>> rows;
};

/// Nothing if no --size is given.
std::optional<ExplainedCall> explain_call(const detail::PackageFile& file, Arguments arguments,
                                          const Settings& settings);

}  // namespace kernpack::compiler
