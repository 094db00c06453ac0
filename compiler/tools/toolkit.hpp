// The CUDA toolkit that builds a package: where its parts are, and its small tools.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "nvidia/library_search.hpp"
#include "tools/process.hpp"

namespace kernpack::compiler {

class Toolkit {
 public:
  /// Empty means CUDACXX, else the PATH, else CUDA_HOME and CUDA_PATH, else pip's beside this
  /// program, else /usr/local/cuda. Throws a Failure if there is no nvcc, or one that is too old.
  explicit Toolkit(const std::string& nvcc, const std::string& host_compiler = {},
                   const std::vector<std::string>& launcher = {});
  /// Nothing if there is no nvcc to be found.
  static std::optional<Toolkit> find(const std::string& nvcc);

  [[nodiscard]] const std::filesystem::path& nvcc() const { return nvcc_; }
  [[nodiscard]] const std::string& root() const { return root_.native(); }
  [[nodiscard]] detail::CudaVersion version() const { return version_; }
  /// Asks nvcc which devices it builds for. Oldest first.
  [[nodiscard]] std::vector<Capability> devices() const;
  /// ptxas or fatbinary.
  [[nodiscard]] std::string program(const std::string& name) const;
  /// Makes <stem>.cubin of <stem>.ptx in `folder`, through the launcher if that is one which caches
  /// it.
  [[nodiscard]] Outcome ptxas(const std::vector<std::string>& flags, const std::string& stem,
                              const std::filesystem::path& folder) const;
  /// The folders of its headers, in the order in which nvcc searches them.
  [[nodiscard]] std::vector<std::filesystem::path> include_dirs() const;
  /// A file in one of the toolkit's library folders, or an empty path.
  [[nodiscard]] std::filesystem::path library(const std::string& name) const;
  /// The toolkit's own copy, else any that can read its output.
  [[nodiscard]] detail::NvidiaLibrary nvjitlink() const;

  /// Wraps LTO-IR or PTX in a fatbin, using `folder` for files. `flags` are for fatbinary.
  [[nodiscard]] std::string wrap(std::string_view code, Form form, Architecture architecture,
                                 const std::filesystem::path& folder,
                                 const std::vector<std::string>& flags) const;

 private:
  std::filesystem::path nvcc_;
  std::filesystem::path root_;
  detail::CudaVersion version_;
  std::vector<std::string> ptxas_launcher_;
};

/// The program that CUDACXX names, and its arguments. Empty if it is not set.
std::vector<std::string> compiler_in_environment();

bool is_sccache(const std::vector<std::string>& launcher);

/// Reads the cubin or fatbin that a tool wrote. ptxas and fatbinary report success on a full disk,
/// and nvJitLink crashes on what they leave.
std::string read_whole_code(const std::filesystem::path& path);

}  // namespace kernpack::compiler
