// The arithmetic of a Formula: C's, on 64 bits, with each result checked.
#include <algorithm>

#include "call/formula.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

constexpr const char* overflows = "overflows 64 bits";

template <class Signed>
std::int64_t widened(const Formula::Node& node, Addresses arguments) {
  const auto value = Formula::read_as<Signed>(node, arguments);
  return node.is_signed
             ? std::int64_t{value}
             : static_cast<std::int64_t>(static_cast<std::make_unsigned_t<Signed>>(value));
}

}  // namespace

std::int64_t read_integer(const Formula::Node& node, Addresses arguments) {
  if (node.size == 4) return widened<std::int32_t>(node, arguments);
  if (node.size == 8) return widened<std::int64_t>(node, arguments);
  if (node.size == 2) return widened<std::int16_t>(node, arguments);
  return widened<std::int8_t>(node, arguments);
}

std::int64_t Formula::work_out(const Node& node, Addresses arguments) const {
  using enum format::Operation;
  if (node.multiple != 0)
    return (value_of(nodes_[node.operands[2]], arguments) & (node.multiple - 1)) == 0;
  if (node.operation == name) {
    const std::int64_t value = read_integer(node, arguments);
    if (value < 0 && !node.is_signed) refuse(overflows, arguments);
    return value;
  }
  const std::int64_t a = value_of(nodes_[node.operands[0]], arguments);
  if (node.operation == select) return value_of(nodes_[node.operands[a != 0 ? 1 : 2]], arguments);
  if (node.operation == (a != 0 ? logical_or : logical_and)) return a != 0;
  const std::int64_t b =
      node.operation <= complement ? 0 : value_of(nodes_[node.operands[1]], arguments);
  return combine(node, a, b, arguments);
}

std::int64_t Formula::combine(const Node& node, std::int64_t a, std::int64_t b,
                              Addresses arguments) const {
  using enum format::Operation;
  std::int64_t result = 0;
  switch (node.operation) {
    case logical_not:
      return a == 0;
    case complement:
      return ~a;
    case negate:
      if (!__builtin_sub_overflow(0, a, &result)) return result;
      break;
    case add:
      if (!__builtin_add_overflow(a, b, &result)) return result;
      break;
    case subtract:
      if (!__builtin_sub_overflow(a, b, &result)) return result;
      break;
    case multiply:
      if (!__builtin_mul_overflow(a, b, &result)) return result;
      break;
    case shift_left:
    case shift_right:
      if (b < 0 || b > 63) refuse("shifts by less than 0 or more than 63", arguments);
      if (node.operation == shift_right) return a >> b;
      if ((a << b) >> b == a) return a << b;
      break;
    case aligned:
      if (__builtin_mul_overflow(b, node.value, &b)) break;
      [[fallthrough]];
    case divide:
    case remainder:
    case ceil_div: {
      if (b == 0) refuse("divides by zero", arguments);
      if (b == -1 && a == INT64_MIN) break;
      // Most divisors are powers of two, and a division costs as much as the rest of a call.
      const bool shifts = a >= 0 && b > 0 && (b & (b - 1)) == 0;
      const std::int64_t quotient = shifts ? a >> __builtin_ctzll(b) : a / b;
      const std::int64_t rest = a - quotient * b;
      if (node.operation == aligned) return rest == 0;
      if (node.operation == remainder) return rest;
      return quotient + (node.operation == ceil_div && rest != 0 && (rest < 0) == (b < 0));
    }
    case less:
      return a < b;
    case less_equal:
      return a <= b;
    case greater:
      return a > b;
    case greater_equal:
      return a >= b;
    case equal:
      return a == b;
    case not_equal:
      return a != b;
    case bit_and:
      return a & b;
    case bit_xor:
      return a ^ b;
    case bit_or:
      return a | b;
    case minimum:
      return std::min(a, b);
    case maximum:
      return std::max(a, b);
    default:
      // The first operand of && or || has not settled it.
      return b != 0;
  }
  refuse(overflows, arguments);
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
