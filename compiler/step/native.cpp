#include "step/native.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "base/text.hpp"
#include "code/fatbin.hpp"
#include "code/ptx_slice.hpp"
#include "generate/unit_source.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

bool is_in_device_memory(const PtxItem& item) {
  return item.kind == PtxItem::Kind::variable &&
         (item.space == ".global" || item.space == ".const");
}

bool has_a_number(const PtxItem& item) {
  return is_in_device_memory(item) || (item.kind == PtxItem::Kind::function && !item.defined());
}

bool is_cpp_function(const PtxItem& item) {
  return item.kind == PtxItem::Kind::function && !item.body.empty() && item.name.starts_with("_Z");
}

/// A unit's address table brings its kernels to the front. Plain nvcc has them after the C++
/// functions and before libdevice's, and declares only what is used before its definition. ptxas
/// may choose other registers if the order differs.
std::string in_plain_order(const PtxModule& module) {
  struct Statement {
    const PtxItem* item;
    std::string_view text;
  };
  std::vector<Statement> statements;
  size_t movable = 0;
  const char* end = module.text().data();
  for (const PtxItem& item : module.items()) {
    statements.push_back({&item, {std::exchange(end, item.text.end()), item.text.end()}});
    if (is_cpp_function(item)) movable = statements.size();
  }
  std::ranges::stable_partition(std::span(statements).first(movable), [](const Statement& each) {
    return each.item->kind != PtxItem::Kind::kernel || each.item->body.empty();
  });
  Names used;
  Names defined_before_use;
  for (const auto& [item, text] : statements) {
    const bool is_code =
        item->kind == PtxItem::Kind::function || item->kind == PtxItem::Kind::kernel;
    if (is_code && !item->body.empty() && !used.contains(item->name))
      defined_before_use.insert(item->name);
    used.insert(item->references.begin(), item->references.end());
  }
  std::string ptx;
  for (const auto& [item, text] : statements) {
    if (!item->body.empty() || !defined_before_use.contains(item->name)) ptx += text;
  }
  return ptx + '\n';
}

std::string gap_for(const PtxItem& variable, size_t number) {
  const bool constant = variable.space == ".const";
  return concat(variable.space, " .align ", constant ? std::max(variable.alignment, 1U) : 1,
                " .b8 $kernpack_gap", number, '[',
                constant ? std::max<std::uint64_t>(variable.size, 1) : 1, "];\n");
}

}  // namespace

List native_flags(const Options& options) {
  List flags = options.ptxas_flags;
  const auto add = [&](bool wanted, const List& more) {
    if (wanted) flags.insert(flags.begin(), more.begin(), more.end());
  };
  add(!*options.fma, {"--fmad=false"});
  add(options.max_registers.has_value(),
      {concat("-maxrregcount=", options.max_registers.value_or(0))});
  add(*options.debug && options.opt == 0, {"-g", "--dont-merge-basicblocks", "--return-at-end"});
  add(*options.debug ? options.opt > 0 : *options.lineinfo, {"--generate-line-info"});
  add(options.opt && !*options.debug, {concat("-O", options.opt.value_or(0))});
  return flags;
}

std::string cut_whole(const PtxModule& module, const Names& roots) {
  const Names kept = module.reach(roots);
  if (module.debug()) return cut(module, {.kept = kept});
  const auto any_kept = [&](bool (*test)(const PtxItem&)) {
    return std::ranges::any_of(kept,
                               [&](std::string_view name) { return test(*module.find(name)); });
  };
  const auto is_generated = [](const PtxItem& item) { return is_generated_symbol(item.name); };
  std::vector<std::string> gaps;
  if (any_kept(has_a_number)) {
    for (const PtxItem& item : module.items()) {
      const bool counts = is_in_device_memory(item) && !is_generated(item);
      gaps.push_back(counts ? gap_for(item, gaps.size()) : "");
    }
  }
  std::string ptx = cut(module, {.kept = kept, .stand_ins = gaps});
  if (any_kept(is_cpp_function) && std::ranges::any_of(module.items(), is_generated))
    return in_plain_order(PtxModule(std::move(ptx)));
  return ptx;
}

std::string with_symbols_renamed(std::string_view ptx, const Renaming& renaming) {
  std::string result;
  const char* copied = ptx.begin();
  PtxTokens tokens(ptx);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    const auto renamed = renaming.find(token);
    if (renamed == renaming.end()) continue;
    result.append(copied, token.begin()).append(renamed->second);
    copied = token.end();
  }
  return result.append(copied, ptx.end());
}

std::string ptx_in(std::string_view image) {
  if (is_fatbin(image)) image = read_fatbin(image).at(0).code;
  return std::string(image.substr(0, image.find('\0')));
}

}  // namespace kernpack::compiler
