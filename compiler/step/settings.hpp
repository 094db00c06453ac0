// What a build takes from outside the manifest: from CMake or the command line, and from the
// environment.
#pragma once

#include <string>
#include <vector>

#include "base/system.hpp"
#include "manifest/nvcc_flags.hpp"

namespace kernpack::compiler {

struct BuildSettings {
  std::string nvcc;
  std::string host_compiler;
  /// A command such as ccache that is put before nvcc.
  std::vector<std::string> launcher;
  /// The interpreter for .py sources.
  std::string python;
  /// The kernpack program, beside which is kernpack-ir.
  std::string program = detail::program_path();
  /// Where prepared IR is kept, if anywhere.
  std::string dump_dir;
  /// The manifest's options go inside these.
  Options options;
  /// What NVCC_PREPEND_FLAGS states, whose folders are searched before the manifest's, and what
  /// NVCC_APPEND_FLAGS does, which overrides the manifest too.
  Options prepended, appended;
  /// Those that flags name.
  List architectures;
  /// The options files that were read.
  List files;

  /// Where the Python package has started this program, its interpreter is the default.
  [[nodiscard]] std::string python_for_triton() const;

  /// Adds nvcc's flags, between those that nvcc would take from the environment. Relative paths
  /// start at `folder`. Gives the problems of `words`, and throws for those of the environment.
  std::vector<FlagProblem> add_flags(const List& words, const std::string& folder);
};

/// Keeps the variables that `add_flags` has read from an nvcc that is started.
inline const List no_flags_from_the_environment = {"NVCC_PREPEND_FLAGS=", "NVCC_APPEND_FLAGS="};

/// Reads the `key=value` lines that add_cuda_jit_kernels writes. The keys are nvcc, host_compiler,
/// launcher, python, folder, std, feature, include, system, define and flag; some repeat. A feature
/// is one of CMake's compile features, `system` marks an `include`, and a flag that begins with
/// SHELL: is split as a shell would.
BuildSettings parse_build_settings(const std::string& text);

inline BuildSettings read_build_settings(const std::string& path) {
  return parse_build_settings(detail::read_file(path));
}

}  // namespace kernpack::compiler
