#include "nvidia/nvrtc.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>

#include "code/elf.hpp"
#include "nvidia/function_table.hpp"
#include "nvidia/library_search.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

#define KERNPACK_NVRTC_FUNCTIONS(X)   \
  X(version, nvrtcVersion)            \
  X(create, nvrtcCreateProgram)       \
  X(destroy, nvrtcDestroyProgram)     \
  X(compile, nvrtcCompileProgram)     \
  X(log_size, nvrtcGetProgramLogSize) \
  X(log, nvrtcGetProgramLog)          \
  X(ptx_size, nvrtcGetPTXSize)        \
  X(ptx, nvrtcGetPTX)                 \
  X(ltoir_size, nvrtcGetLTOIRSize)    \
  X(ltoir, nvrtcGetLTOIR)

struct Nvrtc::Table {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `field` is a name that is being declared
#define KERNPACK_FIELD(field, function) decltype(&::function) field = nullptr;
  KERNPACK_NVRTC_FUNCTIONS(KERNPACK_FIELD)
#undef KERNPACK_FIELD
};

namespace {

/// NVRTC has no standard library. These headers give what declarations commonly take from it.
constexpr const char* standard_names[] = {"cstdint", "stdint.h", "cstddef",       "stddef.h",
                                          "cmath",   "math.h",   "cassert",       "assert.h",
                                          "cstdio",  "stdio.h",  "cuda_runtime.h"};
constexpr const char* standard_text = R"(#ifndef KERNPACK_STANDARD_TYPES
#define KERNPACK_STANDARD_TYPES
typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long int64_t;
typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;
typedef unsigned long uint64_t; typedef long intptr_t; typedef unsigned long uintptr_t;
typedef unsigned short ushort; typedef unsigned uint;
namespace std {
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::intptr_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::uintptr_t;
using ::size_t; using ::ptrdiff_t;
}
#endif
)";

/// Under NVRTC libcu++ declares the 64-bit integers itself, as long long. They would clash with
/// those above, and give symbols other than nvcc's, so its own are put aside before it is used.
constexpr const char* libcu_prelude = R"(#if __has_include(<cuda/std/cstdint>)
#define int64_t libcu_int64_t
#define uint64_t libcu_uint64_t
#define intptr_t libcu_intptr_t
#define uintptr_t libcu_uintptr_t
#include <cuda/std/cstdint>
#undef int64_t
#undef uint64_t
#undef intptr_t
#undef uintptr_t
#include <cstdint>
#ifdef _LIBCUDACXX_BEGIN_NAMESPACE_STD
_LIBCUDACXX_BEGIN_NAMESPACE_STD
using ::int64_t, ::uint64_t, ::intptr_t, ::uintptr_t;
_LIBCUDACXX_END_NAMESPACE_STD
#else
namespace cuda::std { using ::int64_t, ::uint64_t, ::intptr_t, ::uintptr_t; }
#endif
#endif
#line 1
)";

bool uses_libcu(std::string_view text) {
  return std::ranges::any_of(std::array{"cuda/", "cub/", "thrust/", "cooperative_groups"},
                             [&](const char* header) { return contains(text, header); });
}

/// Where the toolkit's headers are in a toolkit, a conda prefix, and CUDA 13's and 12's wheels.
std::vector<std::string> include_flags(const std::string& library) {
  std::vector<std::string> flags;
  for (const char* relative : {"/../include", "/../targets/x86_64-linux/include",
                               "/../targets/sbsa-linux/include", "/../../cuda_runtime/include"}) {
    const std::string folder = folder_of(library) + relative;
    if (!file_status(folder + "/cuda_fp16.h")) continue;
    flags.push_back("-I" + folder);
    flags.push_back("-I" + folder + "/cccl");
  }
  return flags;
}

void search_nvrtc(CudaVersion reader, const std::string& folder,
                  const std::function<bool(const std::string&)>& accept) {
  const std::string file_name = concat("libnvrtc.so.", reader.major);
  const std::string beside = concat(folder, '/', file_name);
  if (!file_status(beside) || !accept(beside)) search_libraries(file_name, accept);
}

}  // namespace

Nvrtc::Nvrtc(std::string path) : path_(std::move(path)) {
  table_ = &function_table<Table>(path_, [&](void* library) {
    Table table;
#define KERNPACK_BIND(field, function) bind_function(table.field, library, #function);
    KERNPACK_NVRTC_FUNCTIONS(KERNPACK_BIND)
#undef KERNPACK_BIND
    // NVRTC opens its builtins by name alone, which fails outside the loader's own folders.
    CudaVersion version;
    table.version(&version.major, &version.minor);
    const auto builtins = concat(folder_of(path_), "/libnvrtc-builtins.so.", version.name());
    if (file_status(builtins)) open_library(builtins);
    return table;
  });
}

CudaVersion Nvrtc::version() const {
  CudaVersion version;
  table_->version(&version.major, &version.minor);
  return version;
}

Nvrtc Nvrtc::find(CudaVersion reader, const std::string& folder) {
  std::optional<Nvrtc> found;
  std::string passed_over;
  const auto consider = [&](const std::string& path) {
    try {
      const Nvrtc candidate(path);
      if (candidate.version() <= reader) found = candidate;
      passed_over += concat(path, " is ", candidate.version().name(), '\n');
    } catch (const Error& error) {
      passed_over += error.cause() + '\n';
    }
    return found.has_value();
  };
  search_nvrtc(reader, folder, consider);
  if (found) return *found;
  throw Error(ErrorCode::missing_library,
              concat("compiling source needs NVRTC ", reader.major, ", no newer than ",
                     reader.name(), ", and none was found"),
              "Install NVRTC beside nvJitLink (pip: nvidia-cuda-nvrtc; conda: cuda-nvrtc).",
              passed_over);
}

std::optional<std::uint64_t> Nvrtc::identity(CudaVersion reader, const std::string& folder) {
  std::optional<std::uint64_t> found;
  search_nvrtc(reader, folder, [&](const std::string& path) {
    try {
      found = read_exports(File(path)).identity;
    } catch (const Error& error) {
      log(LogLevel::debug, concat("passing over ", path, ": ", error.cause()));
    }
    return found.has_value();
  });
  return found;
}

std::string Nvrtc::compile(const SourceJob& job) const {
  const Activity activity(Activity::Kind::link);
  const TraceRange range("compile source");
  std::vector<std::string> flags = include_flags(path_);
  flags.insert(flags.end(), job.flags.begin(), job.flags.end());
  flags.push_back("-arch=compute_" + job.architecture.name());
  flags.emplace_back("-rdc=true");
  if (job.form == Form::lto) flags.emplace_back("-dlto");
  // NVRTC's own cache starts the driver.
  if (version() >= CudaVersion{12, 9}) flags.emplace_back("-no-cache");
  std::vector<const char*> arguments;
  arguments.reserve(flags.size());
  for (const std::string& flag : flags) arguments.push_back(flag.c_str());

  std::vector<const char*> names(std::begin(standard_names), std::end(standard_names));
  std::vector<const char*> headers(names.size(), standard_text);
  bool with_libcu = uses_libcu(job.source.text);
  for (const auto& [name, header] : job.source.headers) {
    names.push_back(name.c_str());
    headers.push_back(header.c_str());
    with_libcu |= uses_libcu(header);
  }
  const std::string text = concat(with_libcu ? libcu_prelude : "", job.source.text);
  nvrtcProgram program = nullptr;
  nvrtcResult result = table_->create(&program, text.c_str(), "code",
                                      static_cast<int>(names.size()), headers.data(), names.data());
  if (result != NVRTC_SUCCESS) throw Error(ErrorCode::compile_failed, "NVRTC cannot start");
  const std::unique_ptr<nvrtcProgram, decltype(table_->destroy)> owner(&program, table_->destroy);
  const auto fetch = [&](auto get_size, auto get) {
    size_t size = 0;
    get_size(program, &size);
    std::string bytes(size, '\0');
    if (size > 0) get(program, bytes.data());
    return bytes;
  };
  const auto fetch_text = [&](auto get_size, auto get) {
    std::string bytes = fetch(get_size, get);
    if (bytes.ends_with('\0')) bytes.pop_back();
    return bytes;
  };
  result = table_->compile(program, static_cast<int>(arguments.size()), arguments.data());
  if (result != NVRTC_SUCCESS) {
    throw Error(ErrorCode::compile_failed, "the source does not compile", "",
                fetch_text(table_->log_size, table_->log));
  }
  return job.form == Form::lto ? fetch(table_->ltoir_size, table_->ltoir)
                               : fetch_text(table_->ptx_size, table_->ptx);
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
