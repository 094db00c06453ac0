// Numbers with a fraction, as text.
#pragma once

#include <array>
#include <charconv>
#include <string>

namespace kernpack::compiler {

template <class... Format>
std::string decimal_as(double value, Format... format) {
  std::array<char, 400> text = {};
  return {text.data(), std::to_chars(text.begin(), text.end(), value, format...).ptr};
}

inline std::string rounded_decimal(double value) {
  return decimal_as(value, std::chars_format::general, 6);
}

inline std::string fixed_decimal(double value, int places) {
  return decimal_as(value, std::chars_format::fixed, places);
}

}  // namespace kernpack::compiler
