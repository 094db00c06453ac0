// Reads the kernels and slots of a manifest.
#pragma once

#include <vector>

#include "manifest/manifest.hpp"

namespace kernpack::compiler {

/// Reads the map under `kernels`, or under `slots`.
std::vector<PartSpec> read_parts(const Node& node, bool slots, const Axes& axes,
                                 NodeReader& reader);

std::vector<Form> read_forms(const Node& node, NodeReader& reader);

}  // namespace kernpack::compiler
