#include "link/offer.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "code/code_state.hpp"
#include "code/fatbin.hpp"
#include "link/caller_code.hpp"
#include "link/prelinked.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

using Kind = CodeState::Kind;

}  // namespace

PieceForms forms_of(const Ingredient& ingredient) {
  const format::Piece& piece = *ingredient.piece;
  const format::Target* const own = piece.cubin_architecture();
  return {
      .name = concat("unit ", ingredient.section->unit),
      .lto = ingredient.images(Form::lto).size() > 0,
      .ptx = ingredient.images(Form::ptx).size() > 0,
      .cubin = ingredient.images(Form::cubin).size() > 0 && !piece.finished(),
      .leaf = piece.leaf(),
      .ready_made = piece.ready_made(),
      .cubin_architecture = own != nullptr ? std::optional(architecture_of(*own)) : std::nullopt};
}

PieceForms forms_of(const FilledSlot& slot, const PieceForms& kernel, Architecture target) {
  const CodeState& code = *slot.code;
  PieceForms forms{
      .name = describe_code(slot),
      .lto = code.kind == Kind::ltoir || (code.kind == Kind::source && kernel.lto),
      .ptx = code.kind == Kind::ptx || (code.kind == Kind::source && (kernel.ptx || kernel.cubin)),
      .leaf = code.leaf,
      .ready_made = code.kind != Kind::source};
  if (code.kind == Kind::fatbin) {
    const auto entries = read_fatbin(code.bytes);
    forms.lto = best_entry(entries, Form::lto, target).has_value();
    forms.ptx = best_entry(entries, Form::ptx, target).has_value();
    forms.cubin = best_entry(entries, Form::cubin, target).has_value();
  }
  return forms;
}

Offer offer_of(const PackageFile& file, const Recipe& recipe, Capability device) {
  Offer offer{.architecture = recipe.architecture,
              .toolkit = file.toolkit(),
              .prelinked = finished_code(file, recipe),
              .limits_registers = recipe.options->max_registers() != 0,
              .has_ptxas_flags = !ptxas_flags_of(recipe).code.empty(),
              .forbids_fma = !recipe.options->fma(),
              .has_native_ptx = recipe.ingredients[0].piece->native_ptx() >= 0};
  for (const Ingredient& ingredient : recipe.ingredients) {
    offer.pieces.push_back(forms_of(ingredient));
    if (const std::uint32_t toolkit = ingredient.piece->cubin_toolkit(); toolkit != 0)
      offer.cubin_toolkit = std::max(offer.cubin_toolkit, {CudaVersion::from_number(toolkit)});
  }
  for (const FilledSlot& slot : recipe.filled) {
    offer.pieces.push_back(
        forms_of(slot, offer.pieces[0], link_target(recipe.architecture, device)));
  }
  return offer;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
