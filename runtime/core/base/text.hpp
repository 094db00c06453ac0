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

// Messages are many, and make up much of the runtime's code. So each part travels as one word,
// which is a number or an address, and a whole message costs one call.
namespace text_parts {

enum class Kind : char { c_string, string, view, character, signed_number, unsigned_number };

template <class T>
constexpr Kind kind_of = std::is_convertible_v<const T&, const char*> ? Kind::c_string
                         : std::is_same_v<T, std::string>             ? Kind::string
                         : !std::is_integral_v<T>                     ? Kind::view
                         : std::is_same_v<T, char>                    ? Kind::character
                         : std::is_signed_v<T>                        ? Kind::signed_number
                                                                      : Kind::unsigned_number;

template <Kind... Each>
constexpr Kind kinds[] = {Each...};

union Word {
  const char* c_string;
  const std::string* string;
  const std::string_view* view;
  std::uint64_t number;
};

template <class T>
[[gnu::always_inline]] inline Word word_of(const T& part) {
  if constexpr (kind_of<T> == Kind::c_string) {
    return {.c_string = part};
  } else if constexpr (kind_of<T> == Kind::string) {
    return {.string = &part};
  } else if constexpr (kind_of<T> == Kind::view) {
    return {.view = &part};
  } else {
    return {.number = static_cast<std::uint64_t>(part)};
  }
}

std::string to_text(const Kind* kinds, std::initializer_list<Word> words);

template <class... Words>
[[gnu::noinline]] std::string gather(const Kind* kinds, Words... words) {
  return to_text(kinds, {words...});
}

}  // namespace text_parts

/// Each part is text, a character or an integer.
template <class... Parts>
[[gnu::always_inline]] inline std::string concat(const Parts&... parts) {
  return text_parts::gather(text_parts::kinds<text_parts::kind_of<Parts>...>,
                            text_parts::word_of(parts)...);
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
    text += concat(name(item));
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
