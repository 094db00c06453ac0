// Errors and warnings that point into a manifest.
#pragma once

#include <compare>
#include <set>
#include <stdexcept>
#include <string>
#include <tuple>

#include "base/text.hpp"

namespace kernpack::compiler {

/// Both count from 1.
struct Location {
  int line = 1;
  int column = 1;

  auto operator<=>(const Location&) const = default;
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

/// Collects all that is wrong with a manifest, so that one run reports it.
class Diagnostics {
 public:
  Diagnostics(std::string path, std::string text);
  /// For later stages, which show the manifest's lines as they are now.
  static Diagnostics of_file(const std::string& path);

  /// A repeat is dropped. Throws once there are too many errors to be of use.
  void error(Location at, const std::string& message);
  void warning(Location at, const std::string& message);
  /// Reports the error along with those so far.
  [[noreturn]] void fail(Location at, const std::string& message);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::string_view line(int number) const;
  [[nodiscard]] bool has_errors() const { return errors_ > 0; }
  /// Every message in the order of the file, each with its line.
  [[nodiscard]] std::string render() const;
  /// Throws a Failure with `render()` if there are errors.
  void throw_if_errors() const;

 private:
  std::string path_;
  std::string text_;
  std::set<std::tuple<Location, std::string>> messages_;
  size_t errors_ = 0;
};

}  // namespace kernpack::compiler
