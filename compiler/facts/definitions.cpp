#include "facts/definitions.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"
#include "code/symbol_names.hpp"
#include "facts/c_tokens.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using Linkage = ListedSymbol::Linkage;

/// One definition, without what differs between two compilations of the same source: the numbers
/// in made-up names, the typedefs through which a type was reached, and folders.
class NormalText {
 public:
  NormalText(const Listing& listing, const ListedSymbol& symbol) : listing_(listing) {
    add_records_named(symbol.type, records);
    text = describe_result(symbol.type);
    for (const std::string_view token : c_tokens_of(symbol.text)) add(token, 0);
  }

  std::string text;
  std::set<std::string> records;
  /// The static functions and variables that it names, in order.
  std::vector<const ListedSymbol*> statics;

 private:
  static std::string describe_result(const DeviceType& type) {
    return describe(type.kind == DeviceType::Kind::function ? type.parts[0] : type);
  }

  /// A local variable may be called like a typedef that only one of two compilations needs.
  [[nodiscard]] bool follows_type() const {
    return is_tag_ || before_ == "*" ||
           (is_identifier(before_) &&
            !contains(" static volatile extern register ", concat(' ', before_, ' ')));
  }

  void add(std::string_view token, int depth) {
    constexpr int deepest = 256;
    if (token == "const") return;
    const bool member = before_ == "." || before_ == "->";
    const bool tag = before_ == "struct" || before_ == "union" || before_ == "enum";
    const auto alias = member || tag ? listing_.typedefs.end() : listing_.typedefs.find(token);
    if (alias != listing_.typedefs.end() && depth == 0 && follows_type()) locals_.insert(token);
    if (alias != listing_.typedefs.end() && !locals_.contains(token) && depth < deepest) {
      for (const std::string_view part : alias->second.tokens) add(part, depth + 1);
      return;
    }
    text += ' ';
    text += tag      ? *records.insert(listing_.record_named(token)).first
            : member ? std::string(token.substr(0, token.find("dummy")))
                     : normal(token);
    before_ = token;
    is_tag_ = tag;
  }

  std::string normal(std::string_view token) {
    for (const char* ending : {".cu\"", ".cuh\"", ".h\"", ".hpp\"", ".inl\""}) {
      if (token.ends_with(ending))
        return std::string(token.substr(token.find_last_of("/\"", token.size() - 2) + 1));
    }
    if (const auto found = listing_.enumerators.find(token); found != listing_.enumerators.end()) {
      records.insert(found->second.enumeration);
      return found->second.value;
    }
    const ListedSymbol* const symbol = listing_.find(token);
    const bool is_static = symbol != nullptr && symbol->linkage == Linkage::internal;
    if (is_static) statics.push_back(symbol);
    const bool made_up = token.starts_with("__cuda_local_var_") ||
                         (token.starts_with("__T") && parse_number<unsigned>(token.substr(3)));
    if (made_up) return concat('#', numbers_.emplace(token, numbers_.size()).first->second);
    return is_static ? source_name(token) : std::string(token);
  }

  const Listing& listing_;
  std::string_view before_;
  bool is_tag_ = false;
  Names locals_;
  std::map<std::string_view, size_t> numbers_;
};

/// Without -rdc every function is static, so all go by their names in the source. The names of
/// local types hold a hash of the compilation, and are left out.
std::uint64_t wording_of(std::string_view normal_text) {
  std::string text;
  for (const std::string_view word : split(normal_text, ' ')) {
    if (!contains(word, "_INTERNAL_") && !contains(word, "_GLOBAL__N_"))
      text += concat(word.starts_with("_Z") ? source_name(word) : word, ' ');
  }
  return checksum(text);
}

class Digester {
 public:
  explicit Digester(const Listing& listing) : listing_(listing) {}

  struct Summary {
    std::uint64_t checksum;
    std::string text;
    std::set<std::string> records;
    std::vector<const ListedSymbol*> statics;
  };

  const Summary& summary_of(const ListedSymbol& symbol) {
    auto known = summaries_.find(&symbol);
    if (known != summaries_.end()) return known->second;
    NormalText normal(listing_, symbol);
    return summaries_[&symbol] = {checksum(normal.text), std::move(normal.text),
                                  std::move(normal.records), std::move(normal.statics)};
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
      pending.insert(pending.end(), summary.statics.begin(), summary.statics.end());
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
