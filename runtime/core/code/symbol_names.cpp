#include "code/symbol_names.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

std::string source_name(std::string_view symbol) {
  constexpr std::string_view prefix = "__nv_static_";
  if (symbol.starts_with(prefix)) {
    // A length follows, then that many characters that name the unit, between underscores.
    const size_t end = symbol.find('_', prefix.size());
    const size_t length =
        parse_number<size_t>(symbol.substr(prefix.size(), end - prefix.size())).value_or(0);
    symbol.remove_prefix(std::min(end + length + 2, symbol.size()));
  }
  std::string name = demangle(symbol);
  for (size_t at = name.find("_INTERNAL_"); at != std::string::npos; at = name.find("_INTERNAL_")) {
    const size_t end = name.find("::", at);
    if (end == std::string::npos) break;
    name.erase(at, end + 2 - at);
  }
  return name;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
