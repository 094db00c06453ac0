// Bounded reads from bytes that nobody has vouched for.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include <kernpack/error.hpp>

#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// Throws unless the range lies inside `bytes`.
inline std::string_view bytes_at(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw_error(ErrorCode::invalid_argument, "it is cut short or damaged");
  }
  return bytes.substr(offset, size);
}

template <class T>
T read_at(std::string_view bytes, std::uint64_t offset) {
  T value;
  const std::string_view part = bytes_at(bytes, offset, sizeof(T));
  std::memcpy(&value, part.data(), part.size());
  return value;
}

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
