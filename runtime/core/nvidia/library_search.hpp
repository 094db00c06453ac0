// Finds nvJitLink and NVRTC in toolkits, conda prefixes and pip installs, without loading them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "code/targets.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

struct NvidiaLibrary {
  std::string path;
  CudaVersion version;
  /// Differs between builds of the library, and not between copies.
  std::uint64_t identity = 0;
};

/// Calls `accept` with each file of this name, most likely first, until it returns true. Outside
/// the folders that the user has named, it passes over what anyone could have written.
void search_libraries(const std::string& file_name,
                      const std::function<bool(const std::string&)>& accept);

/// Throws if the file is no nvJitLink.
NvidiaLibrary describe_nvjitlink(const std::string& path);

/// The copy that the setting has `named`. Otherwise the first of `needed`'s major version that is
/// new enough, else one of a later major version, else the newest that is too old.
std::optional<NvidiaLibrary> find_nvjitlink(CudaVersion needed, const std::string& named);

/// The version of the toolkit that the runtime was built with.
CudaVersion own_toolkit();

}  // namespace kernpack::inline KERNPACK_ABI::detail
