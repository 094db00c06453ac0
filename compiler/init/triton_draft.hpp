// The draft of a manifest for the Triton functions of a file.
#pragma once

#include <string>

#include <kernpack/architecture.hpp>

#include "init/draft.hpp"
#include "step/settings.hpp"

namespace kernpack::compiler {

/// Adds what the manifest's author should know to `remarks`.
Draft draft_of_triton(const std::string& file, Architecture architecture,
                      const BuildSettings& settings, List& remarks);

}  // namespace kernpack::compiler
