// What kind of number a recorded type is.
#pragma once

#include <optional>
#include <string>

#include "call/parameters.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

struct NumberType {
  /// The numbers are DLPack's.
  enum class Kind : std::uint8_t {
    signed_integer = 0,
    unsigned_integer = 1,
    floating = 2,
    bfloat = 4,
    complex = 5,
    boolean = 6,
    e4m3 = 10,
    e5m2 = 12,
    e8m0 = 14,
  };

  Kind kind = Kind::signed_integer;
  std::uint8_t bits = 0;

  /// As NumPy and PyTorch have it: "float32", "float8_e4m3fn".
  [[nodiscard]] std::string name() const;
  bool operator==(const NumberType&) const = default;
};

/// The number that a class of CUDA, CUTLASS or PyTorch stands for, as __half does.
std::optional<NumberType> number_named(std::string_view name);
/// These know those classes too.
std::optional<NumberType> number_of(const format::Parameter& type);
std::optional<NumberType> element_of(const format::Parameter& pointer);

/// It is a floating-point number of 16 bits or more, and not complex.
bool is_real(const format::Parameter& type);

/// Whether an integer type has this value.
bool fits(std::int64_t value, const format::Parameter& type);

/// As "const float32*" or "__half".
std::string describe_type(const format::Parameter& type);
/// With its name, if it has one.
std::string describe_parameter(const format::Parameter& parameter);

}  // namespace kernpack::inline KERNPACK_ABI::detail
