#include "build/variable_use.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

struct Instruction {
  std::string_view operation;
  /// The names inside brackets, and the others in order.
  std::vector<std::string_view> addresses, operands;
};

std::vector<Instruction> instructions_of(std::string_view body) {
  std::vector<Instruction> instructions(1);
  bool in_brackets = false;
  std::string_view last;
  PtxTokens tokens(body);
  for (auto token = tokens.next(); !token.empty(); last = token, token = tokens.next()) {
    Instruction& current = instructions.back();
    const bool is_name = is_word_character(token[0]) || token[0] == '%' || token[0] == '$';
    if (token == ";") instructions.emplace_back();
    if (token == "[" || token == "]") in_brackets = token == "[";
    if (!is_name || is_digit(token[0])) continue;
    if (!current.operation.empty()) {
      (in_brackets ? current.addresses : current.operands).push_back(token);
    } else if (contains(token, ".") && last != "@") {
      // Labels, guards and the words of a .loc come first, and have no dot.
      current.operation = token.substr(0, token.find('.'));
    }
  }
  return instructions;
}

/// Follows a variable's address through the registers of one function, in no order.
void follow(const std::vector<Instruction>& instructions, const PtxItem& variable,
            VariableUse& use) {
  Names holders = {variable.name};
  const auto holds = [&](std::string_view name) { return holders.contains(name); };
  for (size_t known = 0; known != holders.size();) {
    known = holders.size();
    for (const Instruction& each : instructions) {
      const bool computes =
          each.addresses.empty() && each.operands.size() > 1 && each.operation != "setp";
      if (computes && std::any_of(each.operands.begin() + 1, each.operands.end(), holds)) {
        holders.insert(each.operands[0]);
      }
    }
  }
  // A const variable has an initial value and no external linkage; an empty one has one byte.
  const bool may_change = variable.space == ".global" &&
                          (variable.linkage == PtxItem::Linkage::visible || !variable.defined() ||
                           (variable.body.empty() && variable.size > 1));
  for (const Instruction& each : instructions) {
    const bool stores = each.operation == "st" || each.operation == "red";
    if (std::ranges::any_of(each.addresses, holds)) {
      use.written |= stores || each.operation == "atom";
      use.read |= each.operation != "st";
    }
    if (stores && std::ranges::any_of(each.operands, holds)) {
      use.read = true;
      use.written |= may_change;
    }
  }
}

}  // namespace

std::map<std::string_view, VariableUse> variable_uses(const PtxModule& module, const Names& names) {
  std::map<std::string_view, VariableUse> uses;
  for (const std::string_view name : names) {
    const PtxItem& item = *module.find(name);
    std::vector<Instruction> instructions;
    for (const std::string_view reference : Names(item.references.begin(), item.references.end())) {
      const PtxItem& variable = *module.find(reference);
      // Names with a dollar are the compiler's own: strings and the values of constants.
      if ((variable.space != ".global" && variable.space != ".const") || contains(reference, "$"))
        continue;
      if (item.kind == PtxItem::Kind::variable) {
        uses[reference].read = true;
        continue;
      }
      if (instructions.empty()) instructions = instructions_of(item.body);
      follow(instructions, variable, uses[reference]);
    }
  }
  return uses;
}

std::string source_name(std::string_view symbol) {
  constexpr std::string_view prefix = "__nv_static_";
  if (symbol.starts_with(prefix)) {
    // A length follows, then that many characters that name the unit, between underscores.
    const size_t end = symbol.find('_', prefix.size());
    const size_t length =
        parse_number<size_t>(symbol.substr(prefix.size(), end - prefix.size())).value_or(0);
    symbol.remove_prefix(std::min(end + length + 2, symbol.size()));
  }
  std::string name = demangle(symbol);
  for (size_t at = name.find("_INTERNAL_"); at != std::string::npos; at = name.find("_INTERNAL_")) {
    const size_t end = name.find("::", at);
    if (end == std::string::npos) break;
    name.erase(at, end + 2 - at);
  }
  return name;
}

}  // namespace kernpack::compiler
