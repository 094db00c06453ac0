#include "call/tuning_lines.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

std::string line_checksum(std::string_view start) {
  return hexadecimal(checksum(start)).substr(12);
}

bool TuningLines::next() {
  while (!rest_.empty()) {
    ++number;
    std::string_view line = rest_.substr(0, rest_.find_first_of("\r\n"));
    rest_.remove_prefix(line.size());
    if (!rest_.empty()) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
    // Files are joined with `cat`, so any line may have been a first one.
    if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    line = trim(line);
    if (line.empty() || line[0] == '#') continue;
    fields = split(line, '|');
    if (fields.size() < 4 || fields.back() != line_checksum(line.substr(0, line.rfind('|'))))
      refuse("this line is damaged, or is no result of `kernpack tune`. Remove it");
    return true;
  }
  return false;
}

void TuningLines::refuse(std::string_view cause) const {
  throw_error(ErrorCode::invalid_argument, concat(origin_, ':', number, ": ", cause));
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
