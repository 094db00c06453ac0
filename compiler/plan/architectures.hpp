// Lists of architectures as people and CMake write them, and the patterns that match them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "code/targets.hpp"

namespace kernpack::compiler {

/// Reads one item: an architecture, perhaps with -real or -virtual, `all`, `all-major` or `native`.
/// Throws kernpack::Error for what the toolkit cannot build.
std::vector<Architecture> resolve_architecture(std::string_view text, detail::CudaVersion toolkit);

/// The device of each architecture, and for an `f` one every member of its family.
std::vector<Capability> devices_named(const std::vector<Architecture>& named,
                                      detail::CudaVersion toolkit);

/// `80` matches 80 and above, `100f` its family's `f` and `a` targets, and `90a` itself.
bool matches(Architecture pattern, Architecture built);
/// An empty list matches everything.
bool matches_any(const std::vector<Architecture>& patterns, Architecture built);

std::string list_architectures(const std::vector<Architecture>& architectures);

}  // namespace kernpack::compiler
