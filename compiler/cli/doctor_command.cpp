// doctor: what this machine has.
#include <set>

#include <kernpack/error.hpp>

#include "base/settings.hpp"
#include "base/system.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "manifest/diagnostics.hpp"
#include "nvidia/driver.hpp"
#include "nvidia/nvrtc.hpp"
#include "tools/toolkit.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using Rows = std::vector<std::vector<std::string>>;

/// Adds a row with what `describe` gives, or with why it failed.
template <class Describe>
void add_row(Rows& rows, const std::string& name, const Describe& describe) {
  try {
    const std::string text = describe();
    rows.push_back({name, text});
  } catch (const Error& error) {
    rows.push_back({name, error.cause()});
  } catch (const Failure& failure) {
    rows.push_back({name, std::string(trim(failure.what()))});
  }
}

void add_linkers(Rows& rows) {
  const size_t before = rows.size();
  for (int major = 12; major <= own_toolkit().major + 1; ++major) {
    std::set<std::uint64_t> seen;
    search_libraries(concat("libnvJitLink.so.", major), [&](const std::string& path) {
      add_row(rows, "nvJitLink", [&] {
        const NvidiaLibrary library = describe_nvjitlink(path);
        return seen.insert(library.identity).second ? concat(library.version.name(), " at ", path)
                                                    : "";
      });
      if (rows.back()[1].empty()) rows.pop_back();
      return false;
    });
  }
  if (rows.size() == before)
    rows.push_back({"nvJitLink", "none found: only prelinked, cached, ptx and cubin routes work"});
  add_row(rows, "in use", [] {
    const auto chosen = find_nvjitlink(own_toolkit(), nvjitlink_setting());
    return concat(chosen ? chosen->path : "no nvJitLink", ", for a package built with CUDA ",
                  own_toolkit().name());
  });
  add_row(rows, "NVRTC", [] {
    const auto linker = find_nvjitlink(own_toolkit(), nvjitlink_setting());
    const Nvrtc nvrtc = Nvrtc::find(linker ? linker->version : own_toolkit(),
                                    linker ? folder_of(linker->path) : "");
    return concat(nvrtc.version().name(), " at ", nvrtc.path());
  });
}

}  // namespace

void doctor_command(const Arguments& /*arguments*/) {
  Rows rows;
  int devices = 0;
  add_row(rows, "driver", [&] {
    check(driver().device_get_count(&devices), "count the devices");
    return "for CUDA " + driver_version().name();
  });
  for (int device = 0; device < devices; ++device)
    add_row(rows, "device", [&] { return describe_device(device); });
  add_linkers(rows);
  add_row(rows, "nvcc", [] {
    const auto toolkit = Toolkit::find("");
    return toolkit ? concat(toolkit->version().name(), " at ", toolkit->nvcc().string())
                   : "none found: packages can be used, but not built";
  });
  add_row(rows, "cache", describe_cache);
  for (const char* name : {"KERNPACK_NVJITLINK", "KERNPACK_NO_LINK", "KERNPACK_FORM",
                           "KERNPACK_DUMP", "KERNPACK_TUNING", "KERNPACK_RECORD"}) {
    if (!environment(name).empty())
      rows.push_back({"setting", concat(name, '=', environment(name))});
  }
  print(table(rows, ""));
}

}  // namespace kernpack::compiler
