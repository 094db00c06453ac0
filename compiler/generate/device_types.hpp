// The part of a generated header that compares the host's types with the device's.
#pragma once

#include <string>

#include "package/package_file.hpp"

namespace kernpack::compiler {

/// Specialises `detail::DeviceTypes` for each kernel whose types the package records.
std::string generate_device_types(const detail::format::Index& index);

}  // namespace kernpack::compiler
