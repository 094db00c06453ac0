// One definition of a listing, in words that are the same in any compilation of its source.
#pragma once

#include "facts/listing.hpp"

namespace kernpack::compiler {

/// It leaves out the numbers in made-up names, the typedefs through which a type was reached, and
/// folders.
class NormalText {
 public:
  NormalText(const Listing& listing, const ListedSymbol& symbol);

  std::string text;
  std::set<std::string> records;
  /// The functions and variables that it names, in order.
  std::vector<const ListedSymbol*> named;

 private:
  [[nodiscard]] bool follows_type() const;
  void add(std::string_view token, int depth);
  std::string normal(std::string_view token);

  const Listing& listing_;
  std::string_view before_;
  bool is_tag_ = false;
  /// The typedefs that the definition's current token has led to.
  int expansions_ = 0;
  detail::Names locals_;
  std::map<std::string_view, size_t> numbers_;
};

/// Without -rdc every function is static, so all go by their names in the source. The names of
/// local types hold a hash of the compilation, and are left out.
std::uint64_t wording_of(std::string_view normal_text);

}  // namespace kernpack::compiler
