// Reads one declaration of a listing.
#pragma once

#include <span>
#include <string_view>

#include "facts/listing.hpp"

namespace kernpack::compiler {

struct CDeclaration {
  /// Empty for one that only defines a record.
  std::string_view name;
  DeviceType type;
  /// Its storage class, and the words in its attributes.
  detail::Names words;

  [[nodiscard]] bool has(std::string_view word) const { return words.contains(word); }
};

/// Where a declaration stands.
struct CContext {
  bool own = false;
  /// The `#pragma pack` in force, or zero.
  std::uint64_t packing = 0;
};

/// `tokens` end before any initial value or function body. The records and enumerators that they
/// define are added to the listing.
CDeclaration read_declaration(std::span<const std::string_view> tokens, CContext context,
                              Listing& listing);

}  // namespace kernpack::compiler
