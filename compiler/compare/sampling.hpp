// Chooses the combinations of a kernel to compare.
#pragma once

#include <vector>

#include "package/request.hpp"
#include "plan/requests.hpp"

namespace kernpack::compiler {

/// Each combination of the `given` values that the device is offered. The other axes take every
/// value if that makes at most `count`, and else values drawn with a fixed seed until there are
/// that many.
std::vector<detail::Request> sample_requests(const detail::PackageFile& file, std::uint32_t kernel,
                                             const Choices& given, Capability device, size_t count);

}  // namespace kernpack::compiler
