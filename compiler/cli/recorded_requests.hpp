// cache warm --recording: the kernels that a recorded run needs.
#pragma once

#include "cli/requests.hpp"

namespace kernpack::compiler {

struct Needed {
  detail::Request request;
  Capability device;
};

/// Those that it loaded, and those that its calls choose now. They are for each --device, or else
/// for the devices that it ran on.
std::vector<Needed> recorded_requests(const detail::PackageFile& file, const Arguments& arguments,
                                      const Settings& settings);

}  // namespace kernpack::compiler
