#include "link/clashes.hpp"

#include <map>

#include "base/text.hpp"
#include "code/symbol_names.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

std::string normal_code(const PtxModule& module, std::string_view function) {
  std::string text;
  std::map<std::string_view, size_t> numbers = {{function, 0}};
  std::vector<const PtxItem*> items = {module.find(function)};
  for (size_t next = 0; next < items.size() && items[next] != nullptr; ++next) {
    const PtxItem& item = *items[next];
    text += concat(item.defined() ? "" : item.name, item.prototype().name(), item.size);
    for (const std::string_view line : split(item.body, '\n')) {
      PtxTokens tokens(line);
      for (auto token = tokens.next(); !token.empty() && token != ".loc"; token = tokens.next()) {
        const PtxItem* const named = module.find(token);
        const bool numbered = named != nullptr || token.starts_with('$') ||
                              token.starts_with('_') || token.starts_with("prototype_") ||
                              token.starts_with(item.name);
        const auto [known, added] =
            numbered ? numbers.emplace(token, numbers.size()) : std::pair(numbers.end(), false);
        if (added && named != nullptr) items.push_back(named);
        text += numbered ? concat('#', known->second, ' ') : concat(token, ' ');
      }
    }
  }
  return text;
}

PackageSymbols::PackageSymbols(const Recipe& recipe) {
  const auto add = [](const flatbuffers::String* lines, Names& names) {
    for (const std::string_view name : split(lines != nullptr ? view(lines) : "", '\n')) {
      if (is_identifier(name)) names.insert(name);
    }
  };
  for (const Ingredient& ingredient : recipe.ingredients) {
    add(ingredient.section->details().definitions(), strong);
    add(ingredient.section->details().inline_definitions(), all);
  }
  all.insert(strong.begin(), strong.end());
  for (const format::Global* global : recipe.globals) {
    const std::string_view symbol = view(global->symbol());
    if (source_name(symbol) != demangle(symbol)) static_globals.insert(source_name(symbol));
  }
}

bool same_code(const PtxModule& a, const PtxModule& b, std::string_view function) {
  return normal_code(a, function) == normal_code(b, function);
}

std::string address_taker_ptx(const Names& names) {
  std::string declarations;
  std::string body;
  for (const std::string_view name : names) {
    declarations += concat(".extern .func ", name, "();\n");
    body += concat("mov.u64 %a, ", name, ";\nst.volatile.u64 [%p], %a;\n");
  }
  return concat(".version 6.3\n.target sm_50\n.address_size 64\n", declarations,
                ".visible .entry kernpack_probe(.param .u64 p)\n{\n.reg .b64 %a, %p;\n",
                "ld.param.u64 %p, [p];\n", body, "ret;\n}\n");
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
