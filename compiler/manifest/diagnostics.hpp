// Errors and warnings that point into a manifest.
#pragma once

#include <compare>
#include <deque>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#include "base/text.hpp"

namespace kernpack::compiler {

inline constexpr size_t max_manifest_bytes = 4U << 20U, max_tuning_bytes = 256U << 20U;

/// Lines and columns count from 1.
struct Location {
  int line = 1;
  int column = 1;
  /// Among the files of `Diagnostics`. The manifest is the first.
  int file = 0;

  bool operator==(const Location&) const = default;
  auto operator<=>(const Location& other) const {
    return std::tie(file, line, column) <=> std::tie(other.file, other.line, other.column);
  }
};

/// A string of the manifest, and where it stands.
struct Text {
  std::string value;
  Location at = {};

  /// Where a text stands changes nothing that is built from it.
  bool operator==(const Text& other) const { return value == other.value; }
  auto operator<=>(const Text& other) const { return value <=> other.value; }
};

/// A failure whose message is ready to print.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Empty if the report is.
std::string headed_report(const std::string& subject, std::string_view report);

/// Collects all that is wrong with a manifest, so that one run reports it.
class Diagnostics {
 public:
  Diagnostics(std::string path, std::string text);
  /// For later stages, which show the manifest's lines as they are now.
  static Diagnostics of_file(const std::string& path);
  /// The same, for the `paths()` of an earlier stage.
  static Diagnostics of_files(const std::vector<std::string>& paths);

  /// Reads a file that lies beside the one that names it, unless it has been read. Gives its
  /// number, which copies of this object share.
  int add_file(const Text& name, size_t most_bytes = max_manifest_bytes);
  /// A path that one of the files gives, as seen from the manifest's folder. With `if_there`, a
  /// name for which no file lies beside that one is left alone.
  [[nodiscard]] std::string from_manifest(const Text& name, bool if_there) const;

  /// A repeat is dropped. Throws once there are too many errors to be of use.
  void error(Location at, const std::string& message);
  void warning(Location at, const std::string& message);
  /// What a tool has reported of something, if anything, to be shown as it is.
  void note(const std::string& subject, std::string_view report) {
    notes_.insert(headed_report(subject, report));
  }
  /// Reports the error along with those so far.
  [[noreturn]] void fail(Location at, const std::string& message);

  [[nodiscard]] const std::string& path(int file = 0) const { return files_->at(file).path; }
  [[nodiscard]] const std::string& text(int file = 0) const { return files_->at(file).text; }
  [[nodiscard]] std::vector<std::string> paths() const;
  [[nodiscard]] std::string_view line(Location at) const;
  [[nodiscard]] bool has_errors() const { return errors_ > 0; }
  /// Every message in the order of the file, each with its line.
  [[nodiscard]] std::string render() const;
  /// Throws a Failure with `render()` if there are errors.
  void throw_if_errors() const;

 private:
  struct File {
    std::string path, text;
  };

  void add_text(std::string path, std::string text, size_t most_bytes);

  std::shared_ptr<std::deque<File>> files_ = std::make_shared<std::deque<File>>();
  std::set<std::string> notes_;
  std::set<std::tuple<Location, std::string>> messages_;
  size_t errors_ = 0;
};

}  // namespace kernpack::compiler
