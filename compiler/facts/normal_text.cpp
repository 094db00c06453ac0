#include "facts/normal_text.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"
#include "code/symbol_names.hpp"
#include "facts/c_tokens.hpp"

namespace kernpack::compiler {

using namespace detail;

NormalText::NormalText(const Listing& listing, const ListedSymbol& symbol) : listing_(listing) {
  const DeviceType& type = symbol.type;
  add_records_named(type, records);
  text = describe(type.kind == DeviceType::Kind::function ? type.parts[0] : type);
  for (const std::string_view token : c_tokens_of(symbol.text)) add(token, 0);
}

/// A local variable may be called like a typedef that only one of two compilations needs.
bool NormalText::follows_type() const {
  return is_tag_ || before_ == "*" ||
         (is_identifier(before_) &&
          !contains(" static volatile extern register ", concat(' ', before_, ' ')));
}

void NormalText::add(std::string_view token, int depth) {
  // In a damaged listing typedefs may name each other without end.
  constexpr int most_expansions = 1024;
  if (depth == 0) expansions_ = 0;
  if (token == "const") return;
  const bool member = before_ == "." || before_ == "->";
  const bool tag = before_ == "struct" || before_ == "union" || before_ == "enum";
  const auto alias = member || tag ? listing_.typedefs.end() : listing_.typedefs.find(token);
  if (alias != listing_.typedefs.end() && depth == 0 && follows_type()) locals_.insert(token);
  if (alias != listing_.typedefs.end() && !locals_.contains(token) &&
      ++expansions_ < most_expansions) {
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

std::string NormalText::normal(std::string_view token) {
  for (const char* ending : {".cu\"", ".cuh\"", ".h\"", ".hpp\"", ".inl\""}) {
    if (token.ends_with(ending))
      return std::string(token.substr(token.find_last_of("/\"", token.size() - 2) + 1));
  }
  if (const auto found = listing_.enumerators.find(token); found != listing_.enumerators.end()) {
    records.insert(found->second.enumeration);
    return found->second.value;
  }
  const ListedSymbol* const symbol = listing_.find(token);
  const bool is_static = symbol != nullptr && symbol->linkage == ListedSymbol::Linkage::internal;
  if (symbol != nullptr) named.push_back(symbol);
  const bool made_up = token.starts_with("__cuda_local_var_") ||
                       (token.starts_with("__T") && parse_number<unsigned>(token.substr(3)));
  if (made_up) return concat('#', numbers_.emplace(token, numbers_.size()).first->second);
  return is_static ? source_name(token) : std::string(token);
}

std::uint64_t wording_of(std::string_view normal_text) {
  std::string text;
  for (const std::string_view word : split(normal_text, ' ')) {
    if (!contains(word, "_INTERNAL_") && !contains(word, "_GLOBAL__N_"))
      text += concat(word.starts_with("_Z") ? source_name(word) : word, ' ');
  }
  return checksum(text);
}

}  // namespace kernpack::compiler
