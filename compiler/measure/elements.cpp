#include "measure/elements.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <random>

#include "base/text.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using Kind = NumberType::Kind;

struct FloatLayout {
  unsigned exponent, mantissa;

  [[nodiscard]] int bias() const { return static_cast<int>((1U << (exponent - 1)) - 1); }
};

FloatLayout layout_of(NumberType type) {
  if (type.kind == Kind::bfloat) return {8, 7};
  if (type.kind == Kind::e4m3) return {4, 3};
  if (type.kind == Kind::e5m2) return {5, 2};
  if (type.kind == Kind::e8m0) return {8, 0};
  return type.bits == 16   ? FloatLayout{5, 10}
         : type.bits == 32 ? FloatLayout{8, 23}
                           : FloatLayout{11, 52};
}

std::uint64_t low_bits(std::uint64_t value, unsigned count) {
  return count < 64 ? value & ((std::uint64_t{1} << count) - 1) : value;
}

/// What one of CUDA's vector types holds.
std::optional<NumberType> numbers_in_vector(std::string_view name) {
  constexpr std::pair<std::string_view, NumberType> scalars[] = {
      {"float", {Kind::floating, 32}},          {"double", {Kind::floating, 64}},
      {"__half", {Kind::floating, 16}},         {"__nv_bfloat16", {Kind::bfloat, 16}},
      {"char", {Kind::signed_integer, 8}},      {"uchar", {Kind::unsigned_integer, 8}},
      {"short", {Kind::signed_integer, 16}},    {"ushort", {Kind::unsigned_integer, 16}},
      {"int", {Kind::signed_integer, 32}},      {"uint", {Kind::unsigned_integer, 32}},
      {"long", {Kind::signed_integer, 64}},     {"ulong", {Kind::unsigned_integer, 64}},
      {"longlong", {Kind::signed_integer, 64}}, {"ulonglong", {Kind::unsigned_integer, 64}}};
  if (name.ends_with("_16a") || name.ends_with("_32a")) name.remove_suffix(4);
  for (const auto& [scalar, type] : scalars) {
    if (name.size() == scalar.size() + 1 && name.starts_with(scalar) && is_digit(name.back()))
      return type;
  }
  return std::nullopt;
}

}  // namespace

std::optional<NumberType> numbers_in(const format::Parameter& pointer) {
  auto type = element_of(pointer);
  if (!type) return numbers_in_vector(view(pointer.type_name()));
  if (type->kind == Kind::complex)
    type = {Kind::floating, static_cast<std::uint8_t>(type->bits / 2)};
  return std::ranges::count(plain_number_types(), *type) > 0 ? type : std::nullopt;
}

std::vector<NumberType> plain_number_types() {
  std::vector<NumberType> all = {
      {Kind::boolean, 8}, {Kind::bfloat, 16}, {Kind::e4m3, 8}, {Kind::e5m2, 8}, {Kind::e8m0, 8}};
  for (const Kind kind : {Kind::floating, Kind::signed_integer, Kind::unsigned_integer}) {
    for (const std::uint8_t bits : {8, 16, 32, 64}) {
      if (kind != Kind::floating || bits > 8) all.push_back({kind, bits});
    }
  }
  return all;
}

bool is_floating(NumberType type) {
  return type.kind != Kind::boolean && type.kind != Kind::signed_integer &&
         type.kind != Kind::unsigned_integer;
}

double value_of_bits(std::uint64_t bits, NumberType type) {
  const bool has_top_bit = low_bits(bits >> (type.bits - 1U), 1) != 0;
  if (type.kind == Kind::signed_integer && has_top_bit)
    return -static_cast<double>(low_bits(~bits, type.bits) + 1);
  if (!is_floating(type)) return static_cast<double>(bits);
  const FloatLayout layout = layout_of(type);
  const std::uint64_t mantissa = low_bits(bits, layout.mantissa);
  const auto exponent = static_cast<int>(low_bits(bits >> layout.mantissa, layout.exponent));
  const bool is_highest = exponent == 2 * layout.bias() + 1;
  if (type.kind == Kind::e8m0) return is_highest ? NAN : std::ldexp(1, exponent - layout.bias());
  if (is_highest && (type.kind == Kind::e4m3 ? mantissa == 7 : mantissa != 0)) return NAN;
  const double sign = has_top_bit ? -1 : 1;
  if (is_highest && type.kind != Kind::e4m3) return sign * INFINITY;
  const double fraction = std::ldexp(mantissa, -static_cast<int>(layout.mantissa));
  return sign *
         std::ldexp(exponent > 0 ? 1 + fraction : fraction, std::max(exponent, 1) - layout.bias());
}

std::uint64_t bits_near(double value, NumberType type) {
  if (type.bits == 64) return std::bit_cast<std::uint64_t>(value);
  if (type.bits == 32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  // Magnitudes are in the order of their bits.
  std::uint64_t bits = 0;
  for (std::uint64_t bit = 1U << 14U; bit != 0; bit >>= 1U) {
    if (value_of_bits(bits | bit, type) <= std::abs(value)) bits |= bit;
  }
  return bits | (value < 0 ? 1U << 15U : 0);
}

double usual_tolerance(NumberType type) {
  if (type.bits == 8) return std::ldexp(1, -static_cast<int>(layout_of(type).mantissa));
  return type.bits == 64             ? 1e-10
         : type.bits == 32           ? 1e-4
         : type.kind == Kind::bfloat ? 1.6e-2
                                     : 2e-3;
}

std::string made_up_numbers(NumberType type, size_t count, std::int64_t integer_limit,
                            std::uint64_t seed) {
  const size_t width = type.bits / 8U;
  const FloatLayout layout = layout_of(type);
  const std::uint64_t limit = type.kind == Kind::boolean ? 2 : integer_limit;
  std::string bytes(count * width, '\0');
  std::mt19937_64 random(seed);
  for (size_t i = 0; i < count; ++i) {
    const std::uint64_t noise = random();
    std::uint64_t bits = noise % limit;
    if (is_floating(type)) {
      const std::uint64_t exponent = layout.bias() - 1 - (noise >> 52U) % 3;
      bits = ((noise >> 63U << layout.exponent | exponent) << layout.mantissa) |
             low_bits(noise, layout.mantissa);
    }
    std::memcpy(&bytes[i * width], &bits, width);
  }
  return bytes;
}

}  // namespace kernpack::compiler
