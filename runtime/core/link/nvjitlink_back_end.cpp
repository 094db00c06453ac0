// Links through nvJitLink, which is opened at first use.
#include <atomic>
#include <memory>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "link/back_ends.hpp"
#include "nvidia/function_table.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

std::atomic<bool> lto_impaired = false;

/// Declared here because nvJitLink.h binds every call to the version that it came with.
struct NvJitLink {
  using Handle = void*;
  using GetSize = int(Handle, size_t*);
  using Get = int(Handle, void*);

  int (*create)(Handle*, std::uint32_t, const char**) = nullptr;
  int (*destroy)(Handle*) = nullptr;
  int (*add)(Handle, int, const void*, size_t, const char*) = nullptr;
  int (*complete)(Handle) = nullptr;
  GetSize *cubin_size = nullptr, *ptx_size = nullptr, *error_size = nullptr, *info_size = nullptr;
  Get *cubin = nullptr, *ptx = nullptr, *error_log = nullptr, *info_log = nullptr;
};

/// In the order of those members.
constexpr std::string_view nvjitlink_functions =
    "Create Destroy AddData Complete GetLinkedCubinSize GetLinkedPtxSize GetErrorLogSize "
    "GetInfoLogSize GetLinkedCubin GetLinkedPtx GetErrorLog GetInfoLog";

const NvJitLink& open_nvjitlink(const NvidiaLibrary& file) {
  return function_table<NvJitLink>(file.path, [&](void* library) {
    NvJitLink table;
    // The versioned names are the only ones that every release has.
    std::string names;
    for (const std::string_view name : split(nvjitlink_functions, ' '))
      names += concat("__nvJitLink", name, '_', file.version.major, '_', file.version.minor, ' ');
    bind_functions(&table, library, names);
    return table;
  });
}

/// The values of nvJitLinkInputType.
int input_type(InputKind kind) {
  switch (kind) {
    case InputKind::cubin:
      return 1;
    case InputKind::ptx:
      return 2;
    case InputKind::ltoir:
      return 3;
    case InputKind::fatbin:
      return 4;
    case InputKind::object:
      return 5;
    case InputKind::library:
      return 6;
  }
  return 0;
}

}  // namespace

std::vector<std::string> nvjitlink_flags(const LinkOptions& options, bool to_ptx) {
  std::vector<std::string> flags = {"-arch=sm_" + options.architecture.name()};
  const auto flag = [&](bool on, const char* name) {
    if (on) add_text(flags, name);
  };
  const auto number = [&](const auto& value, const char* name) {
    if (value) flags.push_back(concat(name, static_cast<int>(*value)));
  };
  const auto list = [&](const std::vector<std::string>& values, const char* name) {
    for (const std::string& value : values) flags.push_back(name + value);
  };
  flag(options.lto || to_ptx, "-lto");
  flag(to_ptx, "-ptx");
  number(options.max_registers, "-maxrregcount=");
  // nvJitLink itself knows only levels 0 and 3, while the assembler knows them all.
  number(options.opt, options.opt.value_or(0) % 3 == 0 ? "-O" : "-Xptxas=-O");
  flag(options.debug, "-g");
  flag(options.lineinfo && !options.debug, "-lineinfo");
  number(options.ftz, "-ftz=");
  number(options.prec_div, "-prec-div=");
  number(options.prec_sqrt, "-prec-sqrt=");
  number(options.fma, "-fma=");
  // -fma reaches only LTO, while the assembler fuses what PTX leaves unrounded.
  flag(options.fma == false, "-Xptxas=--fmad=false");
  list(options.kernels_used, "-kernels-used=");
  list(options.variables_used, "-variables-used=");
  flag(options.optimize_unused_variables, "-optimize-unused-variables");
  list(options.ptxas_flags, "-Xptxas=");
  number(options.split_compile, "-split-compile=");
  number(options.split_compile_extended, "-split-compile-extended=");
  number(options.jump_table_density, "-jump-table-density=");
  flag(options.no_cache, "-no-cache");
  flag(options.time, "-time");
  flag(options.verbose, "-verbose");
  list(options.flags, "");
  return flags;
}

bool lto_is_impaired() { return lto_impaired; }

void load_nvjitlink(const NvidiaLibrary& library) { open_nvjitlink(library); }

LinkOutcome link_with_nvjitlink(const NvidiaLibrary& library, const LinkOptions& options,
                                const std::vector<LinkInput>& inputs, bool to_ptx) {
  const NvJitLink& table = open_nvjitlink(library);
  const bool impairs = options.opt == 0 || (options.debug && library.version > CudaVersion{13, 2});
  if ((options.lto || to_ptx) && impairs) lto_impaired = true;
  const std::vector<std::string> flags = nvjitlink_flags(options, to_ptx);
  std::vector<const char*> arguments;
  arguments.reserve(flags.size());
  for (const std::string& flag : flags) arguments.push_back(flag.c_str());

  NvJitLink::Handle handle = nullptr;
  int status = table.create(&handle, arguments.size(), arguments.data());
  if (handle == nullptr) return {.error_log = "nvJitLink refuses the options " + join(flags, " ")};
  const std::unique_ptr<NvJitLink::Handle, decltype(table.destroy)> owner(&handle, table.destroy);
  for (const LinkInput& input : inputs) {
    if (status != 0) break;
    // It reads PTX up to a NUL, which a std::string has after its end.
    const size_t size = input.bytes.size() + (input.kind == InputKind::ptx ? 1 : 0);
    status =
        table.add(handle, input_type(input.kind), input.bytes.data(), size, input.name.c_str());
  }
  if (status == 0) status = table.complete(handle);

  const auto fetch = [&](NvJitLink::GetSize* get_size, NvJitLink::Get* get, bool text) {
    size_t size = 0;
    if (get_size(handle, &size) != 0 || size == 0) return std::string();
    std::string bytes(size, '\0');
    get(handle, bytes.data());
    if (text) std::erase(bytes, '\0');
    return bytes;
  };
  LinkOutcome outcome{.succeeded = status == 0,
                      .info_log = fetch(table.info_size, table.info_log, true),
                      .error_log = fetch(table.error_size, table.error_log, true)};
  if (outcome.succeeded) {
    outcome.bytes = to_ptx ? fetch(table.ptx_size, table.ptx, true)
                           : fetch(table.cubin_size, table.cubin, false);
  } else if (outcome.error_log.empty()) {
    outcome.error_log = concat("nvJitLink gave status ", status, " for ", join(flags, " "));
  }
  return outcome;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
