// The lines of a file of tuning results, which docs/tuning.md describes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <kernpack/version.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

/// Goes through the lines that are neither blank nor comments.
class TuningLines {
 public:
  /// `origin` names the text in messages.
  TuningLines(std::string_view text, std::string_view origin) : rest_(text), origin_(origin) {}

  /// False at the end. Throws for a line whose checksum is wrong.
  bool next();
  /// Throws ErrorCode::invalid_argument, and names the line.
  [[noreturn]] void refuse(std::string_view cause) const;

  /// The call, the device, the kind of line, what that kind has, and the checksum.
  std::vector<std::string_view> fields;
  int number = 0;

 private:
  std::string_view rest_, origin_;
};

/// What ends a line that begins with this text.
std::string line_checksum(std::string_view start);

}  // namespace kernpack::inline KERNPACK_ABI::detail
