#include "base/hash.hpp"

#define XXH_INLINE_ALL
#define XXH_NO_INLINE_HINTS 1
#include <xxhash.h>

namespace kernpack::inline KERNPACK_ABI::detail {

std::uint64_t checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string hexadecimal(std::uint64_t value) {
  std::string digits(16, '0');
  for (size_t i = digits.size(); i-- > 0; value >>= 4U) digits[i] = "0123456789abcdef"[value & 15U];
  return digits;
}

std::string Key::name() const { return hexadecimal(high) + hexadecimal(low); }

KeyBuilder& KeyBuilder::add(std::string_view text) {
  add(text.size());
  bytes_ += text;
  return *this;
}

KeyBuilder& KeyBuilder::add(std::uint64_t number) {
  bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
  return *this;
}

[[gnu::noinline]] Key key_of(std::string_view bytes) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is passed
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {.low = hash.low64, .high = hash.high64};
}

Key KeyBuilder::key() const { return key_of(bytes_); }

}  // namespace kernpack::inline KERNPACK_ABI::detail
