#include "step/settings.hpp"

#include <algorithm>
#include <array>

#include "base/system.hpp"
#include "manifest/diagnostics.hpp"
#include "manifest/nvcc_flags.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr int default_standard = 17;
/// A host compiler may know a standard that nvcc does not.
constexpr int newest_inherited_standard = 20;

/// Splits at blanks, minding quotes and backslashes.
std::vector<std::string> shell_words(std::string_view text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\' && quote != '\'' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (quote == 0 && (c == ' ' || c == '\t')) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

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

bool names_nvcc_warnings(std::string_view list) {
  constexpr std::array<std::string_view, 7> kinds = {
      "all-warnings",           "cross-execution-space-call", "reorder",
      "default-stream-launch",  "missing-launch-bounds",      "ext-lambda-captures-this",
      "deprecated-declarations"};
  return std::ranges::find(kinds, list.substr(0, list.find(','))) != kinds.end();
}

/// No host code is compiled, so its debug information and -Werror mean nothing. nvcc would take the
/// latter for its own, which needs a value.
std::vector<std::string> without_host_flags(const std::vector<std::string>& flags) {
  std::vector<std::string> kept;
  for (size_t i = 0; i < flags.size(); ++i) {
    const std::string_view flag = flags[i];
    const bool forwarded = i > 0 && flags[i - 1].starts_with("-X") && !contains(flags[i - 1], "=");
    const bool host_error =
        flag == "-Werror" ? i + 1 == flags.size() || !names_nvcc_warnings(flags[i + 1])
                          : flag.starts_with("-Werror=") && !names_nvcc_warnings(flag.substr(8));
    if (forwarded || (flag != "-g" && !host_error)) kept.push_back(flags[i]);
  }
  return kept;
}

void absorb_cmake_flags(const std::vector<std::string>& flags, Options& options) {
  // A project's flags also serve its ordinary CUDA code, so those that choose outputs are no error.
  for (const FlagProblem& problem : absorb_flags(flags, options)) {
    if (!problem.is_reserved)
      throw Failure(concat("kernpack: error: in CMake's CUDA flags: ", problem.message, '\n'));
  }
  // CMake gives nvcc this too, so projects rely on it for flags such as -Wall and -pthread.
  if (!options.nvcc_flags.empty() || options.intrinsics)
    options.nvcc_flags.insert(options.nvcc_flags.begin(), "-forward-unknown-to-host-compiler");
}

}  // namespace

BuildSettings read_build_settings(const std::string& path) {
  BuildSettings settings{.dump_dir = environment("KERNPACK_DUMP")};
  std::vector<std::string> flags;
  std::vector<std::string> features;
  std::optional<int> standard;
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
    if (key == "std") standard = year_after("", value);
    if (key == "feature") features.push_back(value);
    if (key != "flag") continue;
    const auto words =
        value.starts_with("SHELL:") ? shell_words(value.substr(6)) : std::vector{value};
    flags.insert(flags.end(), words.begin(), words.end());
  }
  settings.options.standard = standard_of(standard, features);
  absorb_cmake_flags(without_host_flags(flags), settings.options);
  return settings;
}

}  // namespace kernpack::compiler
