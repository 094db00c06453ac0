#include "nvidia/library_search.hpp"

#include <cuda.h>

#include <algorithm>
#include <vector>

#include <kernpack/error.hpp>

#include "base/log.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "code/elf.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

using Folders = std::vector<std::string>;

void add_pip_folders(Folders& folders, const std::string& site) {
  // CUDA 13's wheels share nvidia/cu13; CUDA 12's have a folder each.
  for (const std::string& name : folder_entries(site + "/nvidia")) {
    folders.push_back(concat(site, "/nvidia/", name, "/lib"));
  }
}

void add_prefix(Folders& folders, const std::string& prefix) {
  if (prefix.empty()) return;
  folders.push_back(prefix + "/lib64");
  folders.push_back(prefix + "/lib");
}

void add_python_prefix(Folders& folders, const std::string& prefix) {
  if (prefix.empty() || prefix == "/usr") return;
  add_prefix(folders, prefix);
  for (const std::string& name : folder_entries(prefix + "/lib")) {
    if (!name.starts_with("python3")) continue;
    add_pip_folders(folders, concat(prefix, "/lib/", name, "/site-packages"));
  }
}

/// A Python extension's dependencies lie beside it, or beside a folder above it.
Folders beside_this_module() {
  Folders folders;
  const auto* const here = reinterpret_cast<void*>(&own_toolkit);
  for (const std::string& path : {module_path_as_loaded(here), module_path(here)}) {
    for (std::string folder = folder_of(path); !folder.empty(); folder = folder_of(folder))
      add_pip_folders(folders, folder);
  }
  return folders;
}

Folders named_by_environment() {
  Folders folders;
  const std::string python_path = environment("PYTHONPATH");
  for (const auto site : split(python_path, ':')) add_pip_folders(folders, std::string(site));
  add_python_prefix(folders, environment("VIRTUAL_ENV"));
  add_python_prefix(folders, environment("CONDA_PREFIX"));
  add_prefix(folders, environment("CUDA_HOME"));
  add_prefix(folders, environment("CUDA_PATH"));
  return folders;
}

Folders beside_this_program() {
  Folders folders;
  add_python_prefix(folders, folder_of(folder_of(program_path_as_started())));
  add_python_prefix(folders, folder_of(folder_of(program_path())));
  return folders;
}

Folders toolkits() {
  Folders folders;
  const std::string path = environment("PATH");
  for (const auto folder : split(path, ':')) {
    const std::string nvcc = concat(folder, "/nvcc");
    if (!file_status(nvcc)) continue;
    add_prefix(folders, folder_of(folder));
    add_prefix(folders, folder_of(folder_of(real_path(nvcc))));
  }
  for (const std::string& name : folder_entries("/usr/local")) {
    if (name.starts_with("cuda")) add_prefix(folders, "/usr/local/" + name);
  }
  add_prefix(folders, "/opt/cuda");
  return folders;
}

/// Loading a library runs its code, so one that nobody named must come from a safe place.
bool is_safe(const std::string& path) {
  const auto own = file_status(module_path(reinterpret_cast<void*>(&own_toolkit)));
  const std::string open = place_open_to_all(path, own ? own->owner : 0);
  if (open.empty()) return true;
  warn_once(concat(path, " is not used, since anyone can write ", open,
                   ". To trust it, name its directory in LD_LIBRARY_PATH"));
  return false;
}

}  // namespace

void search_libraries(const std::string& file_name,
                      const std::function<bool(const std::string&)>& accept) {
  const auto offer = [&](const std::string& path) { return file_status(path) && accept(path); };
  const auto offer_in = [&](const Folders& folders, bool named) {
    return std::ranges::any_of(folders, [&](const std::string& folder) {
      const std::string path = concat(folder, '/', file_name);
      return file_status(path) && (named || is_safe(path)) && accept(path);
    });
  };
  for (const std::string& path : loaded_libraries()) {
    if (contains(path, "/" + file_name) && offer(path)) return;
  }
  if (offer_in(loader_folders(), true) || offer_in(beside_this_module(), false) ||
      offer_in(named_by_environment(), true) || offer_in(beside_this_program(), false) ||
      std::ranges::any_of(loader_cache_paths(file_name), offer)) {
    return;
  }
  offer_in(toolkits(), false);
}

NvidiaLibrary describe_nvjitlink(const std::string& path) {
  // Each release adds __nvJitLinkCreate_<major>_<minor> to the names of the earlier ones.
  constexpr std::string_view prefix = "__nvJitLinkCreate_";
  const Exports exports = read_exports(File(path));
  NvidiaLibrary library{.path = path, .identity = exports.identity};
  for (const std::string_view name : exports.names) {
    if (!name.starts_with(prefix)) continue;
    const auto numbers = split(name.substr(prefix.size()), '_');
    if (numbers.size() != 2) continue;
    library.version = std::max(library.version, {parse_number<int>(numbers[0]).value_or(0),
                                                 parse_number<int>(numbers[1]).value_or(0)});
  }
  if (library.version.major == 0) throw_error(ErrorCode::missing_library, "it is no nvJitLink");
  return library;
}

std::optional<NvidiaLibrary> find_nvjitlink(CudaVersion needed, const std::string& named) {
  if (named == "none") return std::nullopt;
  if (!named.empty()) {
    try {
      return describe_nvjitlink(named);
    } catch (const Error& error) {
      throw_error(ErrorCode::missing_library,
                  concat("KERNPACK_NVJITLINK is '", named, "': ", error.cause()),
                  "Set it to the path of a libnvJitLink.so, or to none.");
    }
  }
  std::optional<NvidiaLibrary> best;
  std::string passed_over;
  const auto consider = [&](const std::string& path) {
    try {
      const NvidiaLibrary library = describe_nvjitlink(path);
      if (!best || library.version > best->version) best = library;
      if (library.version >= needed) return true;
      if (passed_over.empty()) passed_over = concat(library.version.name(), " at ", path);
    } catch (const Error& error) {
      log(LogLevel::debug, concat("passing over ", path, ": ", error.cause()));
    }
    return false;
  };
  for (const int major : {needed.major, needed.major + 1, needed.major - 1}) {
    if (best && (best->version >= needed || major < needed.major)) break;
    search_libraries(concat("libnvJitLink.so.", major), consider);
  }
  if (best && best->version >= needed && !passed_over.empty()) {
    log(LogLevel::info, concat("nvJitLink ", passed_over, " is older than ", needed.name(),
                               "; using ", best->version.name(), " at ", best->path));
  }
  return best;
}

CudaVersion own_toolkit() { return CudaVersion::from_number(CUDA_VERSION); }

}  // namespace kernpack::inline KERNPACK_ABI::detail
