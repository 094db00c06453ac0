// Building and taking apart the text of messages.
#pragma once

#include <charconv>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <kernpack/error.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

/// Text, a character or an integer. Messages are many, and through this type each costs one call.
class TextPart {
 public:
  TextPart(std::string_view text) : text_(text.data()), value_(text.size()) {}
  TextPart(const std::string& text) : text_(text.data()), value_(text.size()) {}
  TextPart(const char* text) : TextPart(std::string_view(text)) {}
  template <class T>
    requires std::is_integral_v<T>
  TextPart(T value)
      : text_(std::is_same_v<T, char> ? &character
              : std::is_signed_v<T>   ? &signed_number
                                      : &unsigned_number),
        value_(static_cast<std::uint64_t>(value)) {}

  void append_to(std::string& text) const;

 private:
  /// Their addresses stand in place of text.
  static const char character, signed_number, unsigned_number;

  const char* text_;
  std::uint64_t value_;
};

std::string concat_parts(std::initializer_list<TextPart> parts);

template <class... Parts>
[[gnu::always_inline]] inline std::string concat(const Parts&... parts) {
  return concat_parts({TextPart(parts)...});
}

/// Throws an Error. A `throw` of its own would cost each place 150 bytes.
[[noreturn]] void throw_error(ErrorCode code, std::string_view cause);
[[noreturn]] void throw_error(ErrorCode code, std::string_view cause, std::string_view remedy,
                              std::string_view log = {});

/// What `name` gives for each item, with `separator` between.
template <class Range, class Name>
std::string join(const Range& items, std::string_view separator, const Name& name) {
  std::string text;
  bool first = true;
  for (const auto& item : items) {
    if (!first) text += separator;
    first = false;
    TextPart(name(item)).append_to(text);
  }
  return text;
}

template <class Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  return join(items, separator, [](const auto& item) { return concat(item); });
}

/// The whole of `text` as a number, if it is one.
template <class T>
std::optional<T> parse_number(std::string_view text, int base = 10) {
  T value{};
  const char* const end = text.data() + text.size();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the end is passed
  const auto result = std::from_chars(text.data(), end, value, base);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// A letter, a digit or an underscore.
inline bool is_word_character(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool is_identifier(std::string_view text);

std::string_view trim(std::string_view text);

/// The non-empty runs between separators.
std::vector<std::string_view> split(std::string_view text, char separator);

std::string replace_all(std::string text, std::string_view from, std::string_view to);

/// A symbol as C++ spells it, or unchanged if it is no mangled name.
std::string demangle(std::string_view symbol);

/// "; did you mean 'x'?" if one of the names is close to `given`, else nothing.
std::string did_you_mean(std::string_view given, const std::vector<std::string>& names);

/// "unknown axis 'blok' of kernel 'scan'; did you mean 'block'? Valid: type, block".
std::string unknown_name(std::string_view what, std::string_view given, std::string_view where,
                         const std::vector<std::string>& valid);

}  // namespace kernpack::inline KERNPACK_ABI::detail
