// A call's expression, bound to one variant and one device.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "call/parameters.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

inline constexpr size_t most_steps = 256;

inline constexpr std::string_view multiprocessors_name = "multiprocessors";
inline constexpr std::string_view max_shared_memory_name = "max_shared_memory";

/// What gives the names of an expression their meaning.
struct NameScope {
  EntryView entry;
  const Values& values;
  /// The sizes that are no parameters. Each is one more argument, a 64-bit integer.
  const std::vector<std::string_view>& sizes;
  DeviceLimits device;
};

format::Step step_at(const format::Expression& expression, std::uint32_t position);

/// How many values an operation takes.
int arity_of(format::Operation operation);

class Formula {
 public:
  struct Node {
    /// A name with a fixed value has become a `number`, so `name` reads an argument.
    format::Operation operation = format::Operation::number;
    bool is_signed = true;
    /// Of the integer that is read. It is zero unless the node is a `name`.
    std::uint8_t size = 0;
    bool is_pointer = false;
    /// Positions of earlier nodes.
    std::array<std::uint8_t, 3> operands = {};
    std::uint32_t argument = 0;
    /// If not zero, the node just asks whether its third operand is a multiple of this power of
    /// two.
    std::uint32_t multiple = 0;
    /// A number, an offset in the argument, or for `aligned` the bytes of an element.
    std::int64_t value = 0;

    bool operator==(const Node&) const = default;
  };

  template <class Integer>
  static Integer read_as(const Node& node, Addresses arguments) {
    Integer value;
    std::memcpy(&value, static_cast<const char*>(arguments[node.argument]) + node.value,
                sizeof value);
    return value;
  }

  /// Most sizes and addresses are the same however they are read. This is negative for the rest.
  static std::int64_t read_plain(const Node& node, Addresses arguments) {
    return node.size == 4   ? read_as<std::int32_t>(node, arguments)
           : node.size == 8 ? read_as<std::int64_t>(node, arguments)
                            : -1;
  }

  /// Throws ErrorCode::bad_package, with a cause that suits a build error too, if the steps make no
  /// expression or a name has no integer value.
  Formula(const format::Expression& expression, const NameScope& scope);

  /// Throws ErrorCode::invalid_argument for an overflow or a division by zero.
  std::int64_t operator()(Addresses arguments) const { return value_of(nodes_.back(), arguments); }

  [[nodiscard]] const format::Expression& expression() const { return *expression_; }
  /// One for each step. The last is the root.
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  /// How many arguments it needs. Without any its value is fixed.
  [[nodiscard]] std::uint32_t arguments_needed() const { return arguments_needed_; }
  /// It is just an argument, so an array's shape can give that its value.
  [[nodiscard]] bool is_name() const {
    return nodes_.size() == 1 && nodes_[0].operation == format::Operation::name;
  }
  /// As "`width % $veclen == 0` (width = 7, $veclen = 4)".
  [[nodiscard]] std::string describe(Addresses arguments) const;

 private:
  /// Most nodes are numbers or plain arguments, and cost no call.
  std::int64_t value_of(const Node& node, Addresses arguments) const {
    if (node.operation == format::Operation::number) return node.value;
    const std::int64_t plain = read_plain(node, arguments);
    return plain >= 0 ? plain : work_out(node, arguments);
  }
  [[gnu::noinline]] std::int64_t work_out(const Node& node, Addresses arguments) const;
  std::int64_t combine(const Node& node, std::int64_t a, std::int64_t b, Addresses arguments) const;
  [[noreturn]] void refuse(const char* fault, Addresses arguments) const;

  const format::Expression* expression_;
  std::vector<Node> nodes_;
  std::uint32_t arguments_needed_ = 0;
};

using Formulas = std::vector<Formula>;

void add_formulas(const Tables<format::Expression>* expressions, const NameScope& scope,
                  Formulas& into);

/// Null if all of them hold.
const Formula* first_false(const Formulas& conditions, Addresses arguments);

/// The node for a name that is no variable. `element` receives the bytes of what a pointer points
/// to. Throws as a Formula's constructor does.
Formula::Node node_named(std::string_view text, const NameScope& scope, std::uint32_t& element);

/// The integer that a `name` node reads, as its bits.
std::int64_t read_integer(const Formula::Node& node, Addresses arguments);

}  // namespace kernpack::inline KERNPACK_ABI::detail
