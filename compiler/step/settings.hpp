// What a build takes from outside the manifest: from CMake, or from the command line.
#pragma once

#include <string>
#include <vector>

#include "base/system.hpp"
#include "manifest/options.hpp"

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
  /// The manifest's options go inside these. Its folders are absolute.
  Options options;
};

/// Reads the `key=value` lines that add_cuda_jit_kernels writes. The keys are nvcc, host_compiler,
/// launcher, python, std, feature, include, define and flag; some repeat. A feature is one of
/// CMake's compile features, and a flag that begins with SHELL: is split as a shell would.
BuildSettings read_build_settings(const std::string& path);

}  // namespace kernpack::compiler
