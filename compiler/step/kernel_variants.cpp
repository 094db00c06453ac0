#include "step/kernel_variants.hpp"

#include "code/ptx_tokens.hpp"
#include "code/registers.hpp"
#include "step/details_writer.hpp"
#include "step/parameters.hpp"
#include "step/symbols.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

void require_kernel(const Workspace& workspace, const Text& name, const PtxItem& item) {
  if (item.kind != PtxItem::Kind::kernel) {
    workspace.fail(name.at, concat("'", name.value, "' is no __global__ function; ",
                                   "a __device__ function goes under `body`"));
  }
  if (!item.defined())
    workspace.fail(name.at,
                   concat("'", name.value, "' is declared, but the sources do not define it"));
}

/// They stand between the parameters and the body. nvcc's listing leaves most of them out.
std::string directives_of(const PtxItem& kernel) {
  const std::string_view head(kernel.text.begin(), kernel.body.begin());
  PtxTokens tokens(head.substr(head.find(')') + 1));
  std::string directives;
  for (auto token = tokens.next(); !token.empty(); token = tokens.next())
    directives += concat(token, ' ');
  return directives;
}

void add_entry(const UnitCode& code, const EntrySpec& spec, const Found& found,
               SectionBuilder& section, BuiltVariant& variant) {
  const Listing* const listing = found.code->listing ? &*found.code->listing : nullptr;
  const ListedSymbol* const listed = listing != nullptr ? listing->find(found.symbol) : nullptr;
  const DeviceType* type =
      &variant.facts.kernel_types.emplace_back(listed != nullptr ? listed->type : DeviceType());
  format::EntryT& entry = add_table(variant.table.entries);
  entry.symbol = found.symbol;
  add_constants(spec, code.cpp, entry);
  const PtxModule* const module = found.code->readable();
  entry.opaque = module == nullptr;
  if (entry.opaque) return;
  const PtxItem& kernel = *module->find(found.symbol);
  require_kernel(code.workspace, spec.code, kernel);
  if (code.workspace.unit.foreign && !spec.signature.value.empty()) {
    const Compiled::Signature& stated = code.cpp.signatures.at(spec.signature.value);
    check_foreign_types(code.workspace, found, spec.signature, stated.prototype);
    type = &stated.type;
  }
  variant.facts.launch_directives.push_back(directives_of(kernel));
  entry.register_budget = register_budget(kernel);
  const Records unlisted;
  TypeRecorder types(code.cpp.listing ? code.cpp.listing->records : unlisted, section);
  add_parameters(kernel, *type, spec, listing, types, entry);
}

}  // namespace

BuiltVariant build_kernel_variant(const UnitCode& code, const VariantSpec& spec,
                                  const CppSymbols& symbols, SectionBuilder& section) {
  const bool foreign = code.workspace.unit.foreign;
  BuiltVariant variant;
  Wanted wanted = code.begin(spec, symbols, variant);
  size_t kernels_piece = 0;
  for (size_t i = 0; i < spec.entries.size(); ++i) {
    const EntrySpec& entry = spec.entries[i];
    const Found found =
        foreign ? find_foreign(code.workspace, code.foreign, entry.code, CubinSymbol::Kind::kernel)
                : Found{symbols.code[i], &code.cpp};
    if (foreign) kernels_piece = found.code - code.foreign.data();
    add_entry(code, entry, found, section, variant);
    wanted.roots.push_back(found.symbol);
  }
  if (code.cpp_cutter != nullptr) code.cpp_cutter->cut_for(wanted, variant);
  code.cut_foreign(wanted, variant);
  // A link takes its first piece for the one that holds the kernels.
  std::swap(variant.table.pieces[0], variant.table.pieces[kernels_piece]);
  return variant;
}

}  // namespace kernpack::compiler
