#include "facts/ptx_instructions.hpp"

#include <unordered_map>

#include "base/text.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

bool is_name(std::string_view token) {
  return (is_word_character(token[0]) && !is_digit(token[0])) || token[0] == '%' || token[0] == '$';
}

class FunctionReader {
 public:
  FunctionReader(const PtxModule& module, const PtxItem& item) : module_(module), item_(item) {}

  PtxFunction read() {
    read_head();
    PtxTokens tokens(item_.body);
    std::vector<std::string_view> statement;
    for (auto token = tokens.next(); !token.empty(); token = tokens.next()) {
      if (token != ";") {
        statement.push_back(token);
        continue;
      }
      read_statement(statement);
      statement.clear();
    }
    return std::move(function_);
  }

 private:
  std::uint32_t declare(std::string_view name) { return numbers_[name] = function_.names++; }

  void read_head() {
    PtxTokens tokens(item_.text.substr(0, item_.text.size() - item_.body.size()));
    auto* list = &function_.results;
    for (auto token = tokens.next(); !token.empty(); token = tokens.next()) {
      if (token == item_.name) {
        list = &function_.parameters;
      } else if (is_name(token)) {
        list->push_back(declare(token));
      }
    }
  }

  PtxName name_of(std::string_view token) {
    if (const auto known = numbers_.find(token); known != numbers_.end())
      return {nullptr, known->second};
    const PtxItem* const item = token[0] == '%' ? nullptr : module_.find(token);
    return {item, item == nullptr ? declare(token) : 0};
  }

  void read_statement(const std::vector<std::string_view>& tokens) {
    // Labels, guards and the words of a .loc come before the operation, and have no dot.
    size_t at = 0;
    for (bool parameter = false; at < tokens.size(); ++at) {
      const std::string_view token = tokens[at];
      if (is_name(token) && token[0] != '%' && (contains(token, ".") || token == "call")) break;
      parameter |= token == ".param";
      // Each call declares its parameters anew, under the same names.
      if (parameter && is_name(token)) declare(token);
    }
    if (at == tokens.size()) return;
    PtxInstruction instruction{std::string(tokens[at++]), {{}}};
    for (; at + 2 < tokens.size() && tokens[at] == ":"; at += 3)
      instruction.operation += concat("::", tokens[at + 2]);
    for (int open = 0; at < tokens.size(); ++at) {
      const std::string_view token = tokens[at];
      PtxOperand& operand = instruction.operands.back();
      operand.is_address |= token == "[";
      operand.is_list |= token == "(";
      open += contains("([{", token) ? 1 : contains(")]}", token) ? -1 : 0;
      if (is_name(token)) operand.names.push_back(name_of(token));
      if (token == "," && open == 0) instruction.operands.emplace_back();
    }
    function_.instructions.push_back(std::move(instruction));
  }

  const PtxModule& module_;
  const PtxItem& item_;
  PtxFunction function_;
  std::unordered_map<std::string_view, std::uint32_t> numbers_;
};

}  // namespace

PtxFunction read_function(const PtxModule& module, const PtxItem& function) {
  return FunctionReader(module, function).read();
}

}  // namespace kernpack::compiler
