#include "code/symbol_names.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "code/elf.hpp"
#include "code/fatbin.hpp"
#include "code/ptx_tokens.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

std::string_view plain_symbol(std::string_view symbol) {
  constexpr std::string_view prefix = "__nv_static_";
  if (symbol.starts_with(prefix)) {
    // A length follows, then that many characters that name the unit, between underscores.
    const size_t end = symbol.find('_', prefix.size());
    const size_t length =
        parse_number<size_t>(symbol.substr(prefix.size(), end - prefix.size())).value_or(0);
    symbol.remove_prefix(std::min(end + length + 2, symbol.size()));
  }
  return symbol;
}

std::string restore_kernel_name(std::string& code, std::string_view symbol) {
  const std::string_view plain = plain_symbol(symbol);
  const size_t prefix = symbol.size() - plain.size();
  if (prefix == 0 || plain.empty()) return std::string(symbol);
  const bool is_ptx = !is_cubin(code);
  std::vector<size_t> places;
  for (const std::string_view text :
       is_ptx ? std::vector<std::string_view>{code} : string_tables(code)) {
    for (size_t at = text.find(plain); at != std::string_view::npos;
         at = text.find(plain, at + 1)) {
      const auto is_in_name = [&](size_t place) {
        return place < text.size() && is_word_character(text[place]);
      };
      if (!is_in_name(at - 1) && !is_in_name(at + plain.size())) return std::string(symbol);
      const size_t start = at - prefix;
      if (at >= prefix && text.substr(start).starts_with(symbol) &&
          (!is_ptx || start == 0 || !is_in_ptx_word(text[start - 1])))
        places.push_back(text.data() - code.data() + start);
    }
  }
  // Offsets lead to the strings of a cubin and to the end of a fatbin, so those stay in place.
  const bool keeps_size = !is_ptx || is_fatbin(code);
  for (size_t left = places.size(); left > 0; --left) {
    const size_t at = places[left - 1];
    code.erase(at, prefix);
    if (keeps_size)
      code.insert(is_ptx ? at : std::min(code.find('\0', at), code.size()), prefix,
                  is_ptx ? ' ' : '\0');
  }
  return std::string(places.empty() ? symbol : plain);
}

std::string source_name(std::string_view symbol) {
  std::string name = demangle(plain_symbol(symbol));
  for (size_t at = name.find("_INTERNAL_"); at != std::string::npos; at = name.find("_INTERNAL_")) {
    const size_t end = name.find("::", at);
    if (end == std::string::npos) break;
    name.erase(at, end + 2 - at);
  }
  return name;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
