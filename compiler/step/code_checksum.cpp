#include "step/code_checksum.hpp"

#include "code/ptxas_flags.hpp"
#include "facts/c_tokens.hpp"
#include "facts/normal_text.hpp"
#include "link/clashes.hpp"
#include "manifest/nvcc_grammar.hpp"

namespace kernpack::compiler {

using namespace detail;

CodeChecksum::CodeChecksum(const Compiled& code, const Options& options) : code_(code) {
  // Macros and paths show in the code itself, and warnings change none.
  KeyBuilder key;
  key.add(join(options.math().compiler_flags())).add(*options.intrinsics).add(*options.debug);
  key.add(options.opt.value_or(-1)).add(options.max_registers.value_or(0));
  key.add(join(sort_ptxas_flags(options.ptxas_flags).code));
  for (const Flag& flag : parse_flags(options.nvcc_flags, [](auto&, size_t) { return ""; })) {
    if (contains(
            " Ofc Xcicc restrict extra-device-vectorization device-stack-protector sanitize jtd ",
            concat(' ', flag.name, ' ')))
      key.add(flag.name).add(flag.value.value_or(""));
  }
  if (code.readable() == nullptr) {
    for (const auto& [form, image] : code.images) key.add(image);
  }
  start_.add(key.key());
}

std::uint64_t CodeChecksum::checksum_of_record(const std::string& name) {
  const auto [known, added] = records_.try_emplace(name);
  if (!added) return known->second;
  std::set<std::string> names = {name};
  add_records_within(code_.listing->records, names);
  for (const std::string& each : names) {
    const auto record = code_.listing->records.find(each);
    if (record == code_.listing->records.end()) continue;
    std::string text = concat(record->second.alignment, ' ', record->second.packing);
    for (const Field& field : record->second.fields)
      text += concat(' ', describe(field.type), ' ', field.value, ' ', field.alignment);
    // A sum, since the order of the names may follow a hash of the compilation.
    known->second += wording_of(text);
  }
  return known->second;
}

const CodeChecksum::Definition& CodeChecksum::definition_of(const ListedSymbol& symbol) {
  const auto [known, added] = definitions_.try_emplace(&symbol);
  if (!added) return known->second;
  NormalText normal(*code_.listing, symbol);
  KeyBuilder key;
  key.add(wording_of(normal.text)).add(symbol.never_inlined);
  key.add(symbol.in_constant_memory).add(symbol.in_shared_memory);
  CTokens tokens(symbol.text);
  size_t loops = 0;
  for (auto token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token == "for" || token == "while" || token == "do") ++loops;
    if (token.starts_with("#pragma unroll")) key.add(trim(token)).add(loops);
  }
  std::uint64_t records = 0;
  for (const std::string& name : normal.records) records += checksum_of_record(name);
  return known->second = {key.add(records).key().low, std::move(normal.named)};
}

std::uint64_t CodeChecksum::of(const std::vector<std::string_view>& roots) {
  KeyBuilder key = start_;
  std::vector<const ListedSymbol*> pending;
  for (const std::string_view root : roots) {
    if (code_.listing) {
      pending.push_back(code_.listing->find(root));
    } else if (code_.readable() != nullptr) {
      key.add(normal_code(*code_.readable(), root));
    }
  }
  for (std::set<const ListedSymbol*> seen = {nullptr}; !pending.empty();) {
    const ListedSymbol* const symbol = pending.back();
    pending.pop_back();
    if (!seen.insert(symbol).second) continue;
    const Definition& definition = definition_of(*symbol);
    key.add(definition.checksum);
    pending.insert(pending.end(), definition.named.begin(), definition.named.end());
  }
  return key.key().low;
}

}  // namespace kernpack::compiler
