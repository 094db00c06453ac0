// A function's type, as far as its calling convention shows it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <kernpack/version.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

struct ValueType {
  /// Each is the letter by which messages, kernpack-ir and units' tables give it.
  enum class Kind : char {
    /// PTX shows sizes alone.
    unknown = '\0',
    nothing = 'v',
    integer = 'i',
    floating = 'f',
    pointer = 'p',
    record = 's',
  };

  Kind kind = Kind::unknown;
  /// In bytes.
  std::uint32_t size = 0;

  bool operator==(const ValueType&) const = default;
};

struct Prototype {
  ValueType result;
  std::vector<ValueType> parameters;

  /// A result of zero means void.
  static Prototype of_sizes(std::uint32_t result, const std::vector<std::uint32_t>& parameters);

  /// Without the kinds.
  [[nodiscard]] Prototype sizes() const;
  /// Whether a call through one reaches the other with its values whole.
  [[nodiscard]] bool agrees_with(const Prototype& other) const;
  /// As "f4(p8, i4)", or without kinds "4(8, 4)".
  [[nodiscard]] std::string name() const;
};

inline constexpr const char* prototype_legend =
    "(v void, i integer, f floating point, p pointer, s struct, each with its size in bytes)";

}  // namespace kernpack::inline KERNPACK_ABI::detail
