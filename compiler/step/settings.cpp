#include "step/settings.hpp"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "base/system.hpp"
#include "manifest/diagnostics.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

constexpr int default_standard = 17;
/// A host compiler may know a standard that nvcc does not.
constexpr int newest_inherited_standard = 20;

std::optional<int> year_after(std::string_view prefix, std::string_view text) {
  if (!text.starts_with(prefix)) return std::nullopt;
  const auto year = parse_number<int>(text.substr(prefix.size()));
  return year == 98 ? 3 : year;
}

/// As in CMake: CUDA_STANDARD, or else that of C++, raised to the cuda_std features.
int standard_of(std::optional<int> stated, const std::vector<std::string>& features) {
  int host = default_standard;
  int needed = 0;
  for (const std::string& feature : features) {
    host = std::max(host, year_after("cxx_std_", feature).value_or(0));
    needed = std::max(needed, year_after("cuda_std_", feature).value_or(0));
  }
  return std::max(needed, stated.value_or(std::min(host, newest_inherited_standard)));
}

void append(List& list, const List& more) { list.insert(list.end(), more.begin(), more.end()); }

/// A relative path that leads nowhere from `folder` may yet do so from the manifest's.
void anchor_paths(Options& options, const fs::path& folder) {
  for (List* paths : {&options.include_dirs, &options.system_include_dirs, &options.pre_includes}) {
    for (std::string& path : *paths) {
      if (std::error_code unknown; fs::exists(folder / path, unknown)) path = folder / path;
    }
  }
}

/// A project's flags also serve its ordinary CUDA code, so those that choose outputs are no error.
void refuse_wrong_flags(const std::vector<FlagProblem>& problems, std::string_view origin) {
  for (const FlagProblem& problem : problems) {
    if (problem.kind == FlagProblem::Kind::wrong)
      throw Failure(concat("kernpack: error: in ", origin, ": ", problem.message, '\n'));
  }
}

}  // namespace

std::vector<FlagProblem> BuildSettings::add_flags(const List& words, const std::string& folder) {
  const auto read = [&](const List& list) {
    Flags flags = read_flags(list, [&](const std::string& name, size_t /*position*/) {
      return read_file(files.emplace_back(fs::path(folder) / name));
    });
    anchor_paths(flags.stated, folder);
    append(architectures, flags.architectures);
    return flags;
  };
  const auto read_variable = [&](const char* name) {
    Flags flags = read(environment_words(environment(name)));
    refuse_wrong_flags(flags.problems, name);
    return flags;
  };
  Flags all = read_variable("NVCC_PREPEND_FLAGS");
  // The build names its host compiler later on the command line.
  std::erase_if(all.stated.nvcc_flags, [&](const std::string& flag) {
    return flag.starts_with("-ccbin=") && !host_compiler.empty();
  });
  prepended = all.stated;
  const Flags given = read(words);
  const Flags last = read_variable("NVCC_APPEND_FLAGS");
  all.fast_math |= given.fast_math || last.fast_math;
  all.stated.merge(options);
  all.stated.merge(given.stated);

  appended = last.stated;
  Options shared = appended.from_scope(Scope::link);
  shared.ptxas_flags.clear();
  shared.include_dirs = std::exchange(appended.include_dirs, {});
  shared.system_include_dirs = std::exchange(appended.system_include_dirs, {});
  all.stated.merge(shared);
  options = all.options();
  return given.problems;
}

std::string BuildSettings::python_for_triton() const {
  const std::string own = environment("_KERNPACK_CALLING_PYTHON");
  return !python.empty() ? python : !own.empty() ? own : "python3";
}

BuildSettings parse_build_settings(const std::string& text) {
  BuildSettings settings{.dump_dir = environment("KERNPACK_DUMP")};
  std::vector<std::string> flags;
  std::vector<std::string> features;
  std::set<std::string> system;
  std::string folder;
  std::optional<int> standard;
  for (const std::string_view line : split(text, '\n')) {
    const size_t equals = line.find('=');
    const std::string_view key = line.substr(0, equals);
    const std::string value(equals == std::string_view::npos ? "" : line.substr(equals + 1));
    if (value.empty()) continue;
    if (key == "nvcc") settings.nvcc = value;
    if (key == "host_compiler") settings.host_compiler = value;
    if (key == "launcher") settings.launcher.push_back(value);
    if (key == "python") settings.python = value;
    if (key == "include") settings.options.include_dirs.push_back(value);
    if (key == "system") system.insert(value);
    if (key == "folder") folder = value;
    if (key == "define") add_define(value, settings.options);
    if (key == "std") standard = year_after("", value);
    if (key == "feature") features.push_back(value);
    if (key != "flag") continue;
    append(flags, value.starts_with("SHELL:") ? shell_words(value.substr(6)) : List{value});
  }
  Options& options = settings.options;
  std::ranges::copy_if(options.include_dirs, std::back_inserter(options.system_include_dirs),
                       [&](const std::string& each) { return system.contains(each); });
  options.standard = standard_of(standard, features);
  refuse_wrong_flags(settings.add_flags(flags, folder), "CMake's CUDA flags");
  // CMake gives nvcc this too, so projects rely on it for flags such as -Wall and -pthread.
  options.nvcc_flags.insert(options.nvcc_flags.begin(), "-forward-unknown-to-host-compiler");
  return settings;
}

}  // namespace kernpack::compiler
