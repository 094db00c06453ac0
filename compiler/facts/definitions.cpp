#include "facts/definitions.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"
#include "code/symbol_names.hpp"
#include "facts/normal_text.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using Linkage = ListedSymbol::Linkage;

class Digester {
 public:
  explicit Digester(const Listing& listing) : listing_(listing) {}

  struct Summary {
    std::uint64_t checksum;
    std::string text;
    std::set<std::string> records;
    std::vector<const ListedSymbol*> named;
  };

  const Summary& summary_of(const ListedSymbol& symbol) {
    auto known = summaries_.find(&symbol);
    if (known != summaries_.end()) return known->second;
    NormalText normal(listing_, symbol);
    return summaries_[&symbol] = {checksum(normal.text), std::move(normal.text),
                                  std::move(normal.records), std::move(normal.named)};
  }

  void digest(const ListedSymbol& root, Meaning& meaning) {
    KeyBuilder key;
    std::set<const ListedSymbol*> seen;
    for (std::vector pending = {&root}; !pending.empty();) {
      const ListedSymbol* const symbol = pending.back();
      pending.pop_back();
      if (!seen.insert(symbol).second) continue;
      const Summary& summary = summary_of(*symbol);
      key.add(summary.checksum);
      meaning.records.insert(summary.records.begin(), summary.records.end());
      for (const ListedSymbol* named : summary.named) {
        if (named->linkage == Linkage::internal) pending.push_back(named);
      }
    }
    meaning.digest = key.key().low;
  }

 private:
  const Listing& listing_;
  std::map<const ListedSymbol*, Summary> summaries_;
};

/// No other code can name it. A local's symbol is `_ZZ`, its function's without `_Z`, and `E`.
bool is_local_to_a_kernel(const Listing& listing, std::string_view name) {
  if (!name.starts_with("_ZZ")) return false;
  for (size_t end = name.find('E'); end != std::string_view::npos; end = name.find('E', end + 1)) {
    const ListedSymbol* const owner = listing.find(concat("_Z", name.substr(3, end - 3)));
    if (owner != nullptr && owner->kind == ListedSymbol::Kind::kernel) return true;
  }
  return false;
}

}  // namespace

void add_definitions(const Listing& listing, const Names& roots, const PtxModule* ptx,
                     Definitions& definitions) {
  const Names reached = listing.reach(roots);
  Digester digester(listing);
  std::set<std::string> records;
  for (const auto& [name, symbol] : listing.symbols) {
    const bool is_reached = reached.contains(name);
    if (is_reached) {
      const Digester::Summary& summary = digester.summary_of(symbol);
      records.insert(summary.records.begin(), summary.records.end());
      if (symbol.defined && (symbol.file.own || symbol.file.generated))
        definitions.wordings[source_name(name)] = wording_of(summary.text);
    }
    const bool dynamic_memory = symbol.in_shared_memory && !symbol.defined;
    if (symbol.linkage == Linkage::internal || symbol.kind == ListedSymbol::Kind::kernel ||
        dynamic_memory || is_local_to_a_kernel(listing, name)) {
      continue;
    }
    Meaning& meaning = definitions.symbols[std::string(name)];
    meaning.reached |= is_reached;
    meaning.replaceable |= ptx == nullptr || ptx->find(name) != nullptr;
    if (meaning.defined) continue;
    meaning.defined = symbol.defined;
    meaning.weak = symbol.linkage == Linkage::weak;
    meaning.own = symbol.file.own;
    meaning.type = symbol.type;
    digester.digest(symbol, meaning);
  }
  add_records(listing, std::move(records), definitions);
}

void add_records(const Listing& listing, std::set<std::string> names, Definitions& definitions) {
  add_records_within(listing.records, names);
  for (const std::string& name : names) {
    const auto record = listing.records.find(name);
    if (record != listing.records.end()) definitions.records.insert(*record);
  }
}

}  // namespace kernpack::compiler
