// The folder in which one unit is built for one architecture, and the unit's view of the sources.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "plan/architectures.hpp"
#include "plan/unit.hpp"
#include "step/settings.hpp"
#include "tools/process.hpp"
#include "tools/toolkit.hpp"

namespace kernpack::compiler {

/// The unit's options inside the build's, with the defaults. Of the build's include folders it has
/// none, since those are searched last.
Options effective_options(const UnitBasis& unit, const BuildSettings& settings);

/// What every stage of a step shares.
class Workspace {
 public:
  /// Empties `folder`.
  Workspace(const UnitSpec& unit, Architecture architecture, const BuildSettings& settings,
            const Toolkit& toolkit, std::filesystem::path folder, Diagnostics& diagnostics);

  const UnitSpec& unit;
  const Architecture architecture;
  const BuildSettings& settings;
  const Toolkit& toolkit;
  const std::filesystem::path folder;
  /// The effective ones.
  const Options options;
  NativeCode native_code;
  /// The files that the result depends on.
  std::set<std::string> dependencies;
  /// Those of the C++ are among them.
  bool has_read_cpp = false;
  /// What the tools printed although they succeeded.
  std::string warnings;

  [[nodiscard]] bool debug() const { return options.debug == true; }
  /// Line tables name real paths, so the output depends on where the sources are.
  [[nodiscard]] bool has_line_tables() const { return debug() || options.lineinfo == true; }
  /// nvcc refuses LTO with full debug information, so a debug unit has PTX in its place.
  [[nodiscard]] bool builds(Form form) const;

  /// Looks beside the manifest, on the include path, and among the toolkit's headers. The first
  /// gives an empty path where the second fails.
  std::filesystem::path look_for(const std::string& name);
  std::filesystem::path find_source(const Text& source);
  [[nodiscard]] const std::filesystem::path& manifest_folder() const { return manifest_folder_; }
  /// Real paths, in the order of the search.
  [[nodiscard]] const std::vector<std::filesystem::path>& include_dirs() const {
    return include_dirs_;
  }
  [[nodiscard]] bool is_system_dir(const std::filesystem::path& real) const;
  [[nodiscard]] bool is_in_system_dir(const std::string& path) const;
  /// A name for a real folder that is the same in every checkout, and that nvcc cannot misread:
  /// it splits paths at commas, and passes them through a shell.
  std::string staged(const std::filesystem::path& real);
  [[nodiscard]] size_t staged_count() const { return staged_.size(); }
  /// Whether a real path is the project's, and not the toolkit's, the system's or this step's.
  [[nodiscard]] bool is_own(const std::string& path) const;
  /// Puts real paths for staged ones in a tool's output.
  [[nodiscard]] std::string unstaged(std::string_view text) const;

  /// A compressed fatbin. `flags` are those that the IR was compiled with, if nvcc has told them.
  [[nodiscard]] std::string wrap_ir(std::string_view ir, std::string_view flags = {}) const {
    List arguments = {"--device-c", "--compress-all", "--compress-mode=size"};
    if (!flags.empty()) arguments.push_back(detail::concat("--cicc-cmdline=", flags));
    return toolkit.wrap(ir, Form::lto, architecture, folder, arguments);
  }

  void warn(Location at, const std::string& message) const { diagnostics_.warning(at, message); }
  /// Ends the step with an error at a place in the manifest, and a tool's output below it.
  [[noreturn]] void fail(Location at, const std::string& message,
                         std::string_view output = {}) const;

 private:
  [[nodiscard]] std::vector<std::filesystem::path> source_folders() const;

  Diagnostics& diagnostics_;
  std::filesystem::path manifest_folder_;
  std::vector<std::filesystem::path> include_dirs_, system_dirs_;
  std::vector<std::filesystem::path> staged_;
};

/// The first line of a tool's output that reports an error, from after the word "error".
std::string first_error(std::string_view output);

}  // namespace kernpack::compiler
