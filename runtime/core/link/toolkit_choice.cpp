#include "link/toolkit_choice.hpp"

#include "base/settings.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "nvidia/driver.hpp"
#include "nvidia/library_search.hpp"
#include "package/package_file.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

/// What a machine can do with a toolkit's code. Later is better.
enum class Support { nothing, machine_code, ptx, lto };

Support support_for(CudaVersion toolkit) {
  const CudaVersion driver = installed_driver().value_or(toolkit);
  if (driver.major < toolkit.major) return Support::nothing;
  const auto linker = find_nvjitlink(toolkit, nvjitlink_setting());
  if (linker && linker->version.major == toolkit.major && linker->version >= toolkit)
    return Support::lto;
  return driver >= toolkit ? Support::ptx : Support::machine_code;
}

}  // namespace

std::string package_file_for(const std::string& path) {
  std::string chosen = path;
  if (file_status(path)) return chosen;
  const std::string_view extension = ending_of(path);
  const std::string_view stem(path.data(), path.size() - extension.size());
  constexpr int oldest_major = 12, latest_major = 19;
  Support best = Support::nothing;
  for (int major = oldest_major; major <= latest_major; ++major) {
    const std::string candidate = concat(stem, ".cu", major, extension);
    if (!file_status(candidate)) continue;
    const Support support = support_for(PackageFile(candidate).toolkit());
    if (support < best) continue;
    best = support;
    chosen = candidate;
  }
  return chosen;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
