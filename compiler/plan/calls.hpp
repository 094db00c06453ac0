// What can be told of a kernel's `call` before its code is compiled.
#pragma once

#include <string>
#include <vector>

#include "plan/graph.hpp"

namespace kernpack::compiler {

/// The kernel's own call, and then that of each case which has one, whole.
std::vector<CallSpec> calls_of(const PartSpec& kernel);

/// The names that stand alone in a shape and that a launch depends on, without constants.
std::vector<std::string> sizes_of_launch(const PartSpec& kernel);

/// The axes that the types of its parameters may depend on, without those that it chooses.
std::vector<std::uint32_t> typed_axes(const PartSpec& kernel);

void require_geometry(const PartSpec& kernel, const CallSpec& call, bool has_own_block,
                      Diagnostics& diagnostics);

/// Reports each name in the kernel's calls that is none of the parameters, and nothing else either.
void check_call_names(const PartSpec& kernel, const std::vector<std::string>& parameters,
                      Diagnostics& diagnostics);

void check_calls(const Manifest& manifest, const Graph& graph, Diagnostics& diagnostics);

}  // namespace kernpack::compiler
