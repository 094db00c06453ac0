#include "step/native.hpp"

#include <algorithm>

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
  const auto has_a_number = [&](std::string_view name) {
    const PtxItem& item = *module.find(name);
    return is_in_device_memory(item) || (item.kind == PtxItem::Kind::function && !item.defined());
  };
  if (module.debug() || std::ranges::none_of(kept, has_a_number))
    return cut(module, {.kept = kept});
  std::vector<std::string> gaps;
  for (const PtxItem& item : module.items()) {
    const bool counts = is_in_device_memory(item) && !is_generated_symbol(item.name);
    gaps.push_back(counts ? gap_for(item, gaps.size()) : "");
  }
  return cut(module, {.kept = kept, .stand_ins = gaps});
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
