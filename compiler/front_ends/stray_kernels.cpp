#include "front_ends/stray_kernels.hpp"

#include <algorithm>

#include "code/symbol_names.hpp"
#include "front_ends/nvcc.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr std::string_view unnamed = "(anonymous namespace)::";

size_t text_size(const Listing& listing, const Names& names) {
  size_t size = 0;
  for (const std::string_view name : names) size += listing.find(name)->text.size();
  return size;
}

/// The declarations of the stray kernels, if they and what they call are a fifth of the code.
std::vector<std::string> strays_in(const Listing& listing, const std::vector<std::string>& roots) {
  constexpr size_t least_bytes = 4096;
  Names wanted(roots.begin(), roots.end());
  std::map<std::string_view, std::string> instances;
  for (const auto& [name, symbol] : listing.symbols) {
    if (!symbol.defined) continue;
    const bool is_kernel = symbol.kind == ListedSymbol::Kind::kernel;
    // Only a template's symbol spells its result.
    std::string declaration = is_kernel ? source_name(name) : "";
    if (declaration.starts_with("void ") && !contains(declaration, "{lambda")) {
      instances.emplace(name, std::move(declaration));
    } else if (is_kernel || symbol.linkage == ListedSymbol::Linkage::strong) {
      wanted.insert(name);
    }
  }
  const Names needed = listing.reach(wanted);
  std::vector<std::string> strays;
  for (auto& [name, declaration] : instances) {
    if (needed.contains(name)) continue;
    wanted.insert(name);
    strays.push_back(std::move(declaration));
  }
  const size_t needed_size = text_size(listing, needed);
  const size_t stray_size = text_size(listing, listing.reach(wanted)) - needed_size;
  if (stray_size < std::max(least_bytes, needed_size / 4)) return {};
  return strays;
}

/// One line. A member of an unnamed namespace can be declared only inside it.
std::string suppression(std::string_view declaration) {
  declaration.remove_prefix(std::string_view("void ").size());
  std::string opening;
  std::string closing;
  const size_t scope = declaration.substr(0, declaration.find('<')).rfind(unnamed);
  if (scope != std::string_view::npos) {
    for (const std::string_view name : split(declaration.substr(0, scope + unnamed.size()), ':')) {
      opening += concat("namespace ", name.starts_with('(') ? "" : name, " { ");
      closing += " }";
    }
    declaration.remove_prefix(scope + unnamed.size());
  }
  return concat(opening, "_Pragma(\"do_not_instantiate __attribute__((global)) void ",
                replace_all(std::string(declaration), unnamed, ""), "\")", closing, '\n');
}

}  // namespace

std::optional<std::string> ir_without_strays(Workspace& workspace, const UnitSource& source,
                                             const Compiled& code) {
  constexpr int attempts = 3;
  std::vector<std::string> strays = strays_in(*code.listing, code.roots);
  for (int attempt = 0; attempt < attempts && !strays.empty(); ++attempt) {
    // A static kernel that is left out is "referenced but not defined".
    const std::string start = source.text + "#pragma nv_diag_suppress 114\n";
    const auto [outcome, ir, ptx] =
        try_compiling_ir(workspace, start + join(strays, "", suppression));
    if (outcome.succeeded) return ir;
    // Some cannot be named, and some the source instantiates explicitly.
    auto line = std::ranges::count(start, '\n');
    std::vector<std::string> accepted;
    for (std::string& stray : strays) {
      if (!contains(outcome.output, concat("unit.cu(", ++line, "): error")))
        accepted.push_back(std::move(stray));
    }
    if (accepted.size() == strays.size()) break;
    strays = std::move(accepted);
  }
  return std::nullopt;
}

}  // namespace kernpack::compiler
