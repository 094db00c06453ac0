#include "nvidia/nvrtc.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>

#include "base/lists.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/trace.hpp"
#include "code/elf.hpp"
#include "nvidia/function_table.hpp"
#include "nvidia/library_search.hpp"
#include "nvidia/standard_headers.hpp"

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

/// Where the toolkit's headers are in a toolkit, a conda prefix, and CUDA 13's and 12's wheels.
std::vector<std::string> include_flags(const std::string& library) {
  std::vector<std::string> flags;
  for (const char* relative :
       {"/../include", "/../targets/x86_64-linux/include", "/../targets/sbsa-linux/include",
        "/../targets/aarch64-linux/include", "/../../cuda_runtime/include",
        "/../../cuda_cccl/include", "/../../cuda_nvcc/include"}) {
    for (const char* inner : {"", "/cccl"}) {
      const std::string folder = concat(folder_of(library), relative, inner);
      const auto has = [&](const char* header) { return file_status(folder + header).has_value(); };
      if (has("/cuda_fp16.h") || has("/nv/target") || has("/crt")) flags.push_back("-I" + folder);
    }
  }
  return flags;
}

/// Its builtins lie beside it and have the version in their name, so it need not be loaded.
CudaVersion version_of_nvrtc(const std::string& path, int major) {
  constexpr std::string_view prefix = "libnvrtc-builtins.so.";
  CudaVersion newest{major, 0};
  for (const std::string& name : folder_entries(folder_of(real_path(path)))) {
    if (!name.starts_with(prefix)) continue;
    const auto version = CudaVersion::parse(name.substr(prefix.size()));
    if (version && version->major == major) newest = std::max(newest, *version);
  }
  return newest;
}

/// The copies that are no newer than `reader`, the newest first. `passed_over` receives the rest.
std::vector<std::string> candidates_for(CudaVersion reader, const std::string& folder,
                                        std::string& passed_over) {
  const std::string file_name = concat("libnvrtc.so.", reader.major);
  std::vector<std::string> paths;
  const auto consider = [&](const std::string& path) {
    const CudaVersion version = version_of_nvrtc(path, reader.major);
    if (version > reader) {
      passed_over += concat(path, " is ", version.name(), '\n');
      return false;
    }
    const bool is_newest = !paths.empty() && version > version_of_nvrtc(paths[0], reader.major);
    is_newest ? add_in_front(paths, {path}) : paths.push_back(path);
    return version == reader;
  };
  const std::string beside = concat(folder, '/', file_name);
  if (!file_status(beside) || !consider(beside)) search_libraries(file_name, consider);
  return paths;
}

}  // namespace

Nvrtc::Nvrtc(std::string path) : path_(std::move(path)) {
  table_ = &function_table<Table>(path_, [&](void* library) {
    Table table;
    bind_functions(&table, library, KERNPACK_NVRTC_FUNCTIONS(KERNPACK_NAME));
    // NVRTC opens its builtins by name alone, which fails outside the loader's own folders.
    CudaVersion version;
    table.version(&version.major, &version.minor);
    const auto builtins =
        concat(folder_of(real_path(path_)), "/libnvrtc-builtins.so.", version.name());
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
  std::string passed_over;
  for (const std::string& path : candidates_for(reader, folder, passed_over)) {
    try {
      Nvrtc candidate(path);
      if (candidate.version() <= reader) return candidate;
      passed_over += concat(path, " is ", candidate.version().name(), '\n');
    } catch (const Error& error) {
      passed_over += error.cause() + '\n';
    }
  }
  throw_error(ErrorCode::missing_library,
              concat("compiling source needs NVRTC ", reader.major, ", no newer than ",
                     reader.name(), ", and none was found"),
              "Install NVRTC beside nvJitLink (pip: nvidia-cuda-nvrtc; conda: cuda-nvrtc).",
              passed_over);
}

std::optional<std::uint64_t> Nvrtc::identity(CudaVersion reader, const std::string& folder) {
  std::string passed_over;
  for (const std::string& path : candidates_for(reader, folder, passed_over)) {
    try {
      return read_exports(File(path)).identity;
    } catch (const Error& error) {
      log(LogLevel::debug, concat("passing over ", path, ": ", error.cause()));
    }
  }
  return std::nullopt;
}

std::string Nvrtc::compile(const SourceJob& job) const {
  const Activity activity(Activity::Kind::link);
  const TraceRange range("compile source");
  std::vector<std::string> flags = job.flags;
  for (std::string& flag : include_flags(path_)) flags.push_back(std::move(flag));
  flags.push_back("-arch=compute_" + job.architecture.name());
  add_text(flags, "-rdc=true");
  if (job.form == Form::lto) add_text(flags, "-dlto");
  // NVRTC's own cache starts the driver.
  if (version() >= CudaVersion{12, 9}) add_text(flags, "-no-cache");
  std::vector<const char*> arguments;
  arguments.reserve(flags.size());
  for (const std::string& flag : flags) arguments.push_back(flag.c_str());

  const SourceFiles files = with_standard_headers(job.source);
  std::vector<const char*> names;
  std::vector<const char*> headers;
  for (const auto& [name, header] : files.headers) {
    names.push_back(name.c_str());
    headers.push_back(header.c_str());
  }
  nvrtcProgram program = nullptr;
  nvrtcResult result = table_->create(&program, files.text.c_str(), "code",
                                      static_cast<int>(names.size()), headers.data(), names.data());
  if (result != NVRTC_SUCCESS) throw_error(ErrorCode::compile_failed, "NVRTC cannot start");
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
    const std::string said = fetch_text(table_->log_size, table_->log);
    if (result == NVRTC_ERROR_INVALID_OPTION && contains(said, "--gpu-architecture")) {
      throw_error(ErrorCode::missing_library,
                  concat("NVRTC ", version().name(), " at ", path_, " does not know sm_",
                         job.architecture.name()),
                  "Install a newer NVRTC.");
    }
    throw_error(ErrorCode::compile_failed, "the source does not compile", "", said);
  }
  return job.form == Form::lto ? fetch(table_->ltoir_size, table_->ltoir)
                               : fetch_text(table_->ptx_size, table_->ptx);
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
