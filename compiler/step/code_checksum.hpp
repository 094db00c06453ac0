// The checksum by which tuning results know a variant's code. An edit changes it only for the
// variants that reach what was edited, whichever others share their unit.
#pragma once

#include "base/hash.hpp"
#include "step/compiled.hpp"

namespace kernpack::compiler {

class CodeChecksum {
 public:
  CodeChecksum(const Compiled& code, const Options& options);

  /// Of the roots and all that they reach. Names that the code lacks are ignored.
  std::uint64_t of(const std::vector<std::string_view>& roots);

 private:
  struct Definition {
    std::uint64_t checksum = 0;
    std::vector<const ListedSymbol*> named;
  };

  const Definition& definition_of(const ListedSymbol& symbol);
  std::uint64_t checksum_of_record(const std::string& name);

  const Compiled& code_;
  detail::KeyBuilder start_;
  std::map<const ListedSymbol*, Definition> definitions_;
  std::map<std::string, std::uint64_t> records_;
};

}  // namespace kernpack::compiler
