// Opens the package behind a generated header.
#include <kernpack/typed.hpp>

#include "access.hpp"
#include "base/text.hpp"
#include "kernel/package_state.hpp"
#include "link/toolkit_choice.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

/// The Package owns nothing, so that copying its kernels touches no reference count.
const Package& immortal(std::unique_ptr<PackageState> state, std::uint64_t fingerprint,
                        std::string_view origin) {
  if (state->file().index().fingerprint() != fingerprint) {
    throw_error(ErrorCode::bad_package,
                concat("'", origin, "' does not match the header that this program was built with"),
                "Install the package that was built with the program.");
  }
  return *new Package(Access::package({std::shared_ptr<void>(), state.release()}));
}

}  // namespace

const Package& open_embedded(const void* bytes, std::size_t size, std::uint64_t fingerprint) {
  const std::string origin = "the embedded package";
  const std::string_view memory(static_cast<const char*>(bytes), size);
  return immortal(std::make_unique<PackageState>(memory, origin), fingerprint, origin);
}

const Package& open_external(const char* file, const void* anchor,
                             std::initializer_list<const char*> folders,
                             std::uint64_t fingerprint) {
  const std::string home = folder_of(module_path(anchor));
  const std::string named = environment("KERNPACK_PACKAGE_PATH");
  std::vector<std::string> paths;
  for (const auto folder : split(named, ':')) paths.push_back(concat(folder, '/', file));
  paths.push_back(concat(home, '/', file));
  for (const char* folder : folders) paths.push_back(concat(home, '/', folder, '/', file));
  for (const std::string& place : paths) {
    const std::string path = package_file_for(place);
    if (file_status(path)) return immortal(std::make_unique<PackageState>(path), fingerprint, path);
  }
  throw_error(ErrorCode::bad_package, concat("cannot find the package '", file, "'"),
              "Put it at one of these paths, or name its directory in KERNPACK_PACKAGE_PATH.",
              join(paths, "\n"));
}

const Package& open_once(std::atomic<const Package*>& opened, const Package& (*open)()) {
  static constinit Mutex mutex;
  const std::scoped_lock lock(mutex);
  if (opened.load() == nullptr) opened.store(&open());
  return *opened.load();
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
