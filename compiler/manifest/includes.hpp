// Joins a manifest and the files that it includes into one tree.
#pragma once

#include "manifest/node_reader.hpp"

namespace kernpack::compiler {

/// The manifest's map, without `include` and the keys that only hold anchors. What a file includes
/// comes before its own, and no file is taken twice.
Node read_with_includes(NodeReader& reader);

}  // namespace kernpack::compiler
