// Checksums of bytes, and keys made from several values.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include <kernpack/version.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

/// XXH3-64.
std::uint64_t checksum(std::string_view bytes);

/// XXH3-128.
struct Key {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  /// 32 hexadecimal digits.
  [[nodiscard]] std::string name() const;
  auto operator<=>(const Key&) const = default;
};

Key key_of(std::string_view bytes);

/// 16 hexadecimal digits.
std::string hexadecimal(std::uint64_t value);

/// Collects values so that no two different lists give the same bytes.
class KeyBuilder {
 public:
  KeyBuilder& add(std::string_view text);
  KeyBuilder& add(std::uint64_t number);
  KeyBuilder& add(Key key) { return add(key.low).add(key.high); }
  [[nodiscard]] Key key() const;

 private:
  std::string bytes_;
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
