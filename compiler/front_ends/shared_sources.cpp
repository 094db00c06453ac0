#include "front_ends/shared_sources.hpp"

#include <algorithm>

#include "generate/unit_source.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// Nothing for a type that only the sources can declare.
std::optional<std::string> declarator(const DeviceType& type, const std::string& name) {
  using Kind = DeviceType::Kind;
  if (type.kind == Kind::array)
    return declarator(type.parts[0], concat('(', name, ")[", type.size, ']'));
  const std::string qualified = concat(type.constant ? "const " : "", name);
  if (type.kind == Kind::pointer) return declarator(type.parts[0], '*' + qualified);
  if (type.kind == Kind::record || type.kind == Kind::function || type.kind == Kind::unknown)
    return std::nullopt;
  return concat(type.name, ' ', qualified);
}

/// No attribute makes a variable weak, but an earlier `inline` declaration does.
std::string inline_declaration(std::string_view symbol, const DeviceType& type,
                               bool in_constant_memory) {
  const std::string name = demangle(symbol);
  const size_t scope = name.rfind("::");
  const auto declared =
      declarator(type, scope == std::string::npos ? name : name.substr(scope + 2));
  if (!declared || contains(name, "<")) return {};
  const std::string line = concat(
      "extern inline ", in_constant_memory ? "__constant__ " : "__device__ ", *declared, ';');
  return scope == std::string::npos
             ? line + '\n'
             : concat("namespace ", name.substr(0, scope), " { ", line, " }\n");
}

}  // namespace

std::string weakening_for(const UnitSpec& unit, const Compiled& code) {
  if (unit.kind != UnitKind::slot) return {};
  using Kind = ListedSymbol::Kind;
  std::set<Kind> kinds;
  std::string text;
  for (const auto& [name, symbol] : code.listing->symbols) {
    if (!symbol.defined || symbol.linkage != ListedSymbol::Linkage::strong ||
        is_generated_symbol(name) || symbol.file.generated || symbol.in_shared_memory)
      continue;
    kinds.insert(symbol.kind);
    if (symbol.kind == Kind::variable)
      text += inline_declaration(name, symbol.type, symbol.in_constant_memory);
  }
  if (!unit.shares_a_source && !kinds.contains(Kind::kernel)) return {};
  if (kinds.contains(Kind::kernel))
    text += "#undef __global__\n#define __global__ __attribute__((global)) inline\n";
  if (kinds.contains(Kind::function))
    text +=
        "#undef __device__\n#define __device__ __attribute__((device)) __attribute__((nv_weak))\n";
  // Those words then also stand where they mean nothing, or stand twice.
  return text.empty() ? "" : "#pragma nv_diag_suppress 240, 326, 1835, 20050\n" + text;
}

}  // namespace kernpack::compiler
