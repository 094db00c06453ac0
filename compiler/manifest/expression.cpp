#include "manifest/expression.hpp"

#include <algorithm>
#include <stdexcept>

#include "call/formula.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using format::Operation;

struct BinarySign {
  std::string_view text;
  Operation operation;
  int precedence;
};

/// A sign stands before those that it begins with.
constexpr BinarySign binary_signs[] = {
    {"||", Operation::logical_or, 1},    {"&&", Operation::logical_and, 2},
    {"|", Operation::bit_or, 3},         {"^", Operation::bit_xor, 4},
    {"&", Operation::bit_and, 5},        {"==", Operation::equal, 6},
    {"!=", Operation::not_equal, 6},     {"<<", Operation::shift_left, 8},
    {">>", Operation::shift_right, 8},   {"<=", Operation::less_equal, 7},
    {">=", Operation::greater_equal, 7}, {"<", Operation::less, 7},
    {">", Operation::greater, 7},        {"+", Operation::add, 9},
    {"-", Operation::subtract, 9},       {"*", Operation::multiply, 10},
    {"/", Operation::divide, 10},        {"%", Operation::remainder, 10}};

constexpr std::pair<std::string_view, Operation> call_functions[] = {
    {"min", Operation::minimum},
    {"max", Operation::maximum},
    {"ceil_div", Operation::ceil_div},
    {"aligned", Operation::aligned}};

struct BadExpression : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class ExpressionParser {
 public:
  ExpressionParser(const Text& text, const Axes& axes) : axes_(axes), result_{text} {
    rest_ = trim(text.value);
  }

  Expression parse() && {
    conditional();
    if (!rest_.empty()) expected("an operator");
    return std::move(result_);
  }

 private:
  [[noreturn]] void expected(std::string_view what) const {
    throw BadExpression(
        concat("expected ", what, rest_.empty() ? " at the end" : concat(" before '", rest_, "'")));
  }

  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_ = trim(rest_.substr(count));
    return taken;
  }

  bool accept(std::string_view sign) {
    return rest_.starts_with(sign) && !take(sign.size()).empty();
  }

  void require(std::string_view sign) {
    if (!accept(sign)) expected(concat("'", sign, "'"));
  }

  std::string_view word() {
    return take(std::ranges::find_if_not(rest_, is_word_character) - rest_.begin());
  }

  void emit(Operation operation, std::int64_t operand = 0) {
    if (result_.steps.size() == most_steps)
      throw BadExpression(concat("it has more than ", most_steps, " numbers, names and operators"));
    result_.steps.emplace_back(operand, operation);
  }

  void emit_name(Expression::Name name) {
    const auto known = std::ranges::find(result_.names, name.text, &Expression::Name::text);
    emit(Operation::name, known - result_.names.begin());
    if (known == result_.names.end()) result_.names.push_back(std::move(name));
  }

  /// Every recursion but that of `binary` passes here, and that one is as deep as the precedences.
  void nested(void (ExpressionParser::*rule)()) {
    if (++depth_ > 64) throw BadExpression("it nests more than 64 deep");
    (this->*rule)();
    --depth_;
  }

  void conditional() {
    binary(1);
    if (!accept("?")) return;
    nested(&ExpressionParser::conditional);
    require(":");
    nested(&ExpressionParser::conditional);
    emit(Operation::select);
  }

  void binary(int least) {
    unary();
    for (;;) {
      const auto* const sign = std::ranges::find_if(
          binary_signs, [&](const BinarySign& each) { return rest_.starts_with(each.text); });
      if (sign == std::end(binary_signs) || sign->precedence < least) return;
      take(sign->text.size());
      binary(sign->precedence + 1);
      emit(sign->operation);
    }
  }

  void unary() {
    if (accept("+")) return nested(&ExpressionParser::unary);
    for (const auto& [sign, operation] : {std::pair("-", Operation::negate),
                                          {"!", Operation::logical_not},
                                          {"~", Operation::complement}}) {
      if (!accept(sign)) continue;
      nested(&ExpressionParser::unary);
      return emit(operation);
    }
    if (accept("(")) {
      nested(&ExpressionParser::conditional);
      return require(")");
    }
    if (accept("$")) return variable();
    if (rest_.empty() || !is_word_character(rest_[0])) expected("a number or a name");
    const std::string_view first = word();
    if (is_digit(first[0])) return number(first);
    if (first == "true" || first == "false") return emit(Operation::number, first == "true");
    accept("(") ? function(first) : name(first);
  }

  void number(std::string_view text) {
    const auto value = parse_integer(text.substr(0, text.find_last_not_of("uUlL") + 1));
    if (!value || rest_.starts_with('.'))
      throw BadExpression("a number must be whole, and fit in 64 bits");
    if (text.size() > 1 && text[0] == '0' && is_digit(text[1]))
      throw BadExpression(concat("C would read '", text, "' as octal; drop the zero"));
    emit(Operation::number, *value);
  }

  void name(std::string_view first) {
    std::string path(first);
    for (;;) {
      if (accept(".")) {
        if (rest_.empty() || is_digit(rest_[0]) || !is_word_character(rest_[0]))
          expected("a member's name");
        path += concat('.', word());
      } else if (accept("[")) {
        const auto index = parse_number<unsigned>(word());
        if (!index) throw BadExpression("an index must be a plain number");
        require("]");
        path += concat('[', *index, ']');
      } else {
        return emit_name({path});
      }
    }
  }

  void variable() {
    const bool braced = accept("{");
    const std::string_view spelled = word();
    if (braced) require("}");
    const auto column = axes_.column(spelled);
    if (!column) expected("the name of an axis or a variable");
    Expression::Name name{concat('$', spelled), column->axis};
    for (const std::string& text : column->values) {
      const auto value = text == "true" || text == "false" ? text == "true" : parse_integer(text);
      if (!value) {
        throw BadExpression(concat(name.text, " can be '", text, "', which is no integer. Give it ",
                                   "a value under `constants`, or use a case"));
      }
      name.values.push_back(*value);
    }
    emit_name(std::move(name));
  }

  void function(std::string_view called) {
    const auto* const known =
        std::ranges::find(call_functions, called, &std::pair<std::string_view, Operation>::first);
    if (known == std::end(call_functions)) {
      throw BadExpression(
          unknown_name("function", called, "", {"min", "max", "ceil_div", "aligned"}) +
          ". C++, such as sizeof, goes under `constants`");
    }
    const Operation operation = known->second;
    const bool takes_more = operation == Operation::minimum || operation == Operation::maximum;
    nested(&ExpressionParser::conditional);
    require(",");
    do {
      nested(&ExpressionParser::conditional);
      emit(operation);
    } while (takes_more && accept(","));
    require(")");
  }

  const Axes& axes_;
  Expression result_;
  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace

std::optional<Expression> parse_expression(const Text& text, const Axes& axes,
                                           Diagnostics& diagnostics) {
  AxisSet mentioned;
  if (!axes.mention(text, mentioned, diagnostics)) return std::nullopt;
  try {
    return ExpressionParser(text, axes).parse();
  } catch (const BadExpression& error) {
    diagnostics.error(text.at, concat("in '", text.value, "': ", error.what()));
    return std::nullopt;
  }
}

std::string_view root_of(std::string_view name) { return name.substr(0, name.find_first_of(".[")); }

}  // namespace kernpack::compiler
