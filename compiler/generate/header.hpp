// The header with a package's typed launchers.
#pragma once

#include <string>

#include "package/package_file.hpp"

namespace kernpack::compiler {

/// Where the device's types stand. They are known only once the kernels are compiled.
enum class TypesPlace { inside, apart };

/// Apart from those types, it depends only on the package's names, axes, signatures, defaults and
/// architectures.
std::string generate_header(const detail::format::Index& index,
                            TypesPlace place = TypesPlace::inside);

/// Where the header of a package stands, so that it is found as <package/kernels.hpp>.
inline std::string header_path(const std::string& include_folder, std::string_view package) {
  return include_folder + '/' + std::string(package) + "/kernels.hpp";
}

/// The file <package/device_types.hpp>, which a header with its types apart includes.
std::string generate_types_header(const detail::format::Index& index);

}  // namespace kernpack::compiler
