// Binding and describing a Formula. evaluation.cpp has the arithmetic.
#include "call/formula.hpp"

#include <algorithm>
#include <bit>

#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

using format::Operation;

[[noreturn]] void refuse_name(std::string_view name, const char* fault) {
  throw_error(ErrorCode::bad_package, concat("'", name, "' ", fault));
}

Formula::Node node_for(const format::Name& name, const NameScope& scope, std::uint32_t& element) {
  if (name.axis() >= 0) {
    if (static_cast<size_t>(name.axis()) >= scope.values.size()) throw_inconsistent();
    return {.value = copy_at<std::int64_t>(name.values(), scope.values[name.axis()])};
  }
  return node_named(view(name.text()), scope, element);
}

/// Most conditions are `aligned(a, 4)` or `a % 4 == 0`, which one mask can test.
void find_multiple(Formula::Node& node, const Formula::Node* nodes) {
  const Formula::Node& right = nodes[node.operands[1]];
  const bool is_zero = node.operation == Operation::equal && right.operation == Operation::number &&
                       right.value == 0;
  const Formula::Node& test = is_zero ? nodes[node.operands[0]] : node;
  const Formula::Node& divisor = nodes[test.operands[1]];
  if (test.operation != (is_zero ? Operation::remainder : Operation::aligned) ||
      divisor.operation != Operation::number)
    return;
  std::uint32_t multiple = 0;
  if (__builtin_mul_overflow(divisor.value, is_zero ? 1 : test.value, &multiple) ||
      (multiple & (multiple - 1)) != 0)
    return;
  node.multiple = multiple;
  node.operands[2] = test.operands[0];
}

}  // namespace

Formula::Node node_named(std::string_view text, const NameScope& scope, std::uint32_t& element) {
  if (const auto operand = scope.entry.find(text)) {
    const format::Parameter& type = *operand->type;
    const bool is_pointer = type.kind() == format::ValueKind::pointer;
    if (!(is_pointer || is_integer(type)) || type.size() > 8 || !std::has_single_bit(type.size()))
      refuse_name(text, "is no integer of at most 64 bits, and no pointer");
    if (is_pointer) element = element_bytes(type);
    return {.operation = Operation::name,
            .is_signed = type.kind() != format::ValueKind::unsigned_integer,
            .size = static_cast<std::uint8_t>(type.size()),
            .is_pointer = is_pointer,
            .argument = operand->argument,
            .value = operand->offset};
  }
  if (const format::Constant* constant = scope.entry.constant(text))
    return {.value = constant->value()};
  if (text == multiprocessors_name) return {.value = scope.device.multiprocessors};
  if (text == max_shared_memory_name) return {.value = scope.device.max_shared_memory};
  const size_t size = std::ranges::find(scope.sizes, text) - scope.sizes.begin();
  if (size == scope.sizes.size()) refuse_name(text, "is no parameter, size or constant");
  return {.operation = Operation::name,
          .size = sizeof(std::int64_t),
          .argument = static_cast<std::uint32_t>(scope.entry.parameters().size() + size)};
}

format::Step step_at(const format::Expression& expression, std::uint32_t position) {
  return copy_at<format::Step>(expression.steps(), position);
}

int arity_of(Operation operation) {
  if (operation <= Operation::name) return 0;
  return operation <= Operation::complement ? 1 : operation == Operation::select ? 3 : 2;
}

Formula::Formula(const format::Expression& expression, const NameScope& scope)
    : expression_(&expression) {
  const auto& steps = *expression.steps();
  if (steps.size() > most_steps) throw_inconsistent();
  nodes_.resize(steps.size());
  std::array<std::uint8_t, most_steps> pending = {};
  std::array<std::uint32_t, most_steps> elements = {};
  int depth = 0;
  for (std::uint32_t i = 0; i < steps.size(); ++i) {
    const format::Step step = step_at(expression, i);
    const int arity = arity_of(step.operation());
    if (step.operation() > Operation::MAX || depth < arity) throw_inconsistent();
    Node& node = nodes_[i];
    node = step.operation() == Operation::name
               ? node_for(*at(expression.names(), step.operand()), scope, elements[i])
               : Node{.operation = step.operation(), .value = step.operand()};
    if (node.operation == Operation::name)
      arguments_needed_ = std::max(arguments_needed_, node.argument + 1);
    for (int operand = arity; operand-- > 0;) node.operands[operand] = pending[--depth];
    pending[depth++] = i;
    if (node.operation == Operation::aligned) {
      node.value = elements[node.operands[0]];
      if (node.value == 0)
        refuse_name("aligned", "first takes a pointer to a type whose size is known");
    }
    find_multiple(node, nodes_.data());
  }
  if (depth != 1) throw_inconsistent();
}

void add_formulas(const Tables<format::Expression>* expressions, const NameScope& scope,
                  Formulas& into) {
  for (const format::Expression* each : items(expressions)) into.emplace_back(*each, scope);
}

std::string Formula::describe(Addresses arguments) const {
  std::string values;
  for (std::uint32_t i = 0; i < nodes_.size(); ++i) {
    const format::Step step = step_at(*expression_, i);
    if (step.operation() != Operation::name) continue;
    const Node& node = nodes_[i];
    const std::int64_t value =
        node.operation == Operation::name ? read_integer(node, arguments) : node.value;
    const std::string start =
        concat(", ", view(at(expression_->names(), step.operand())->text()), " = ");
    if (contains(values, start)) continue;
    values +=
        node.is_signed ? concat(start, value) : concat(start, static_cast<std::uint64_t>(value));
  }
  if (!values.empty()) values = concat(" (", std::string_view(values).substr(2), ')');
  return concat('`', view(expression_->text()), '`', values);
}

void Formula::refuse(const char* fault, Addresses arguments) const {
  throw_error(ErrorCode::invalid_argument, concat(describe(arguments), ' ', fault));
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
