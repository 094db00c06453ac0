#include "build/settings.hpp"

#include <algorithm>

#include "base/system.hpp"

namespace kernpack::compiler {

BuildSettings read_build_settings(const std::string& path) {
  BuildSettings settings;
  std::vector<std::string> flags;
  const std::string text = read_file(path);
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
    if (key == "define") add_define(value, settings.options);
    // Host debug information means nothing to device code.
    if (key == "flag" && value != "-g") flags.push_back(value);
    if (key == "std") {
      settings.options.standard = std::max(settings.options.standard, parse_number<int>(value));
    }
  }
  // A project's flags also serve its ordinary CUDA code, so those that choose outputs are no error.
  for (const FlagProblem& problem : absorb_flags(flags, settings.options)) {
    if (!problem.is_reserved)
      throw Failure(concat("kernpack: error: in CMake's CUDA flags: ", problem.message, '\n'));
  }
  return settings;
}

}  // namespace kernpack::compiler
