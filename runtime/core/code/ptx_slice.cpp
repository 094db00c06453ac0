#include "code/ptx_slice.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

using ItemKind = PtxItem::Kind;
using Linkage = PtxItem::Linkage;

std::string_view linkage_word(Linkage linkage) {
  if (linkage == Linkage::visible) return ".visible ";
  if (linkage == Linkage::weak) return ".weak ";
  return linkage == Linkage::external ? ".extern " : "";
}

std::string renamed(std::string_view text, const Slice& slice) {
  std::string result;
  const char* copied = text.data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
  PtxTokens tokens(text);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    const auto other = slice.renamed.find(token);
    if (other == slice.renamed.end()) continue;
    result.append(copied, token.begin()).append(other->second);
    copied = token.end();
  }
  return result.append(copied, text.end());
}

/// A function without its instructions. Debug sections still find its labels and variables.
std::string hollowed(const PtxItem& item) {
  std::string text(item.text.substr(0, item.text.size() - item.body.size()));
  text += "{\n";
  for (const std::string_view line : split(item.body, '\n')) {
    const std::string_view statement = trim(line);
    const bool storage = statement.starts_with(".local") || statement.starts_with(".shared");
    if (storage || (statement.starts_with("$L__") && statement.ends_with(':'))) {
      text += concat(statement, '\n');
    }
  }
  return text + "trap;\n}";
}

}  // namespace

std::string cut(const PtxModule& module, const Slice& slice) {
  std::string text;
  for (const PtxItem& item : module.items()) {
    const bool alias = item.text.starts_with(".alias") && !item.references.empty();
    const std::string_view name = alias ? item.references[0] : item.name;
    const bool kept = name.empty() || slice.kept.contains(name);
    if (!kept && !slice.stand_ins.empty()) text += slice.stand_ins[&item - module.items().data()];
    if (!kept && (!module.debug() || item.linkage == Linkage::external)) continue;

    Linkage linkage = item.linkage;
    const bool exported = linkage == Linkage::local && slice.exported.contains(item.name);
    const bool is_renamed = slice.renamed.contains(item.name);
    const bool is_replaced = std::ranges::any_of(
        slice.renamed, [&](const auto& each) { return each.second == item.name; });
    if (exported || is_renamed || is_replaced) linkage = Linkage::visible;
    // What stays only for the debug sections must not clash with, or stand in for, real code.
    if (!kept) linkage = Linkage::local;
    if (slice.hidden.contains(item.name) && module.find(item.name)->defined())
      linkage = Linkage::local;
    text += linkage_word(linkage);
    if (is_replaced && !is_renamed) {
      // Calls of the new name go to the renamed function, and not to what had that name.
      text += concat(item.text.substr(0, item.text.size() - item.body.size()),
                     item.body.empty() ? "" : ";");
    } else if (kept || item.body.empty()) {
      text += item.text;
    } else if (item.kind == ItemKind::variable) {
      text += concat(item.text.substr(0, item.text.find('=')), ';');
    } else {
      text += hollowed(item);
    }
    text += '\n';
  }
  return slice.renamed.empty() ? text : renamed(text, slice);
}

Names undefined_names(const PtxModule& module, const Names& kept) {
  Names undefined;
  for (const std::string_view name : kept) {
    const PtxItem& item = *module.find(name);
    // `extern __shared__` is how dynamic shared memory is declared.
    if (!item.defined() && item.space != ".shared" && !is_system_symbol(name)) {
      undefined.insert(name);
    }
  }
  return undefined;
}

bool is_leaf(const PtxModule& module, const Names& kept) {
  return undefined_names(module, kept).empty() &&
         std::ranges::none_of(kept, [&](std::string_view name) {
           const PtxItem& item = *module.find(name);
           return item.kind == ItemKind::variable && item.defined() &&
                  item.linkage != Linkage::local;
         });
}

std::uint32_t shared_alignment(const PtxModule& module, const Names& kept) {
  std::uint32_t alignment = 0;
  for (const std::string_view name : kept) {
    const PtxItem& item = *module.find(name);
    if (item.space == ".shared" && !item.defined()) alignment = std::max(alignment, item.alignment);
  }
  return alignment;
}

Names visible_names(const PtxModule& module) {
  Names names;
  for (const PtxItem& item : module.items()) {
    const bool offered = item.kind == ItemKind::function || item.kind == ItemKind::variable;
    if (offered && item.defined() && item.linkage != Linkage::local) names.insert(item.name);
  }
  return names;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
