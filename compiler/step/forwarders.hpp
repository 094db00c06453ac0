// Compiles the forwarders of a slot's unit, and makes sure that LTO can inline through them.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "step/compiled.hpp"
#include "step/workspace.hpp"

namespace kernpack::compiler {

/// A fatbin for each implementation that needs one, by the implementation's symbol.
using Forwarders = std::map<std::string, std::string>;

/// Nothing if a forwarder cannot state the types of its slot exactly. Each variant must then be
/// compiled by itself, as a direct definition.
std::optional<Forwarders> compile_forwarders(Workspace& workspace, const Compiled& code);

}  // namespace kernpack::compiler
