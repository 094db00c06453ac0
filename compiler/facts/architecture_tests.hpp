// Finds where sources have code of their own for some architecture.
#pragma once

#include <map>
#include <string>

#include <kernpack/architecture.hpp>

namespace kernpack::compiler {

/// By the name of the oldest architecture that takes the newer branch: the first place that tests
/// for it, as "scan.cuh:12".
using ArchitectureTests = std::map<std::string, std::string>;

/// `files` holds the text of each source, by its name. A number may stand behind a macro that any
/// of them defines.
ArchitectureTests find_architecture_tests(const std::map<std::string, std::string>& files);

}  // namespace kernpack::compiler
