// Finds the symbols that a manifest's names stand for, and checks foreign code against signatures.
#pragma once

#include <string>
#include <vector>

#include "generate/unit_source.hpp"
#include "step/compiled.hpp"

namespace kernpack::compiler {

/// The symbols in a compiled unit's address table, in order.
std::vector<std::string> read_addresses(const Workspace& workspace, const detail::PtxModule& module,
                                        const UnitSource& source);

/// One of a compiled unit's type tables, as "f4(p8, i4)": a kind and a size for each type.
std::string read_types(const detail::PtxModule& module, const std::string& table);

struct Found {
  std::string symbol;
  const Compiled* code = nullptr;
};

/// By its symbol, or by its C++ name if only one has it. Code that cannot be read is taken on
/// trust until the trial link.
Found find_foreign(const Workspace& workspace, const std::vector<Compiled>& sources,
                   const Text& name, detail::CubinSymbol::Kind kind);

/// IR shows kinds and sizes, a kernel's PTX shows sizes, and a function's is checked with its
/// caller.
void check_foreign_types(const Workspace& workspace, const Found& found, const Text& signature,
                         const std::string& types);

/// Whether two results of `read_types` or kernpack-ir describe the same calling convention.
bool types_agree(std::string_view a, std::string_view b);
inline constexpr const char* types_legend =
    "(v void, i integer, f floating point, p pointer, s struct, each with its size in bytes)";

}  // namespace kernpack::compiler
