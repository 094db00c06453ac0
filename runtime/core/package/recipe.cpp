#include "package/recipe.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "code/code_state.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

template <class Table>
std::uint32_t position_named(const flatbuffers::Vector<flatbuffers::Offset<Table>>& list,
                             std::string_view name, bool (*eligible)(const Table&)) {
  for (std::uint32_t i = 0; i < list.size(); ++i) {
    if (view(list.Get(i)->name()) == name && eligible(*list.Get(i))) return i;
  }
  throw_inconsistent();
}

class Gatherer {
 public:
  Gatherer(const PackageFile& file, const Request& request, Recipe& recipe)
      : file_(file), index_(file.index()), request_(request), recipe_(recipe) {}

  bool gather() {
    const format::Kernel& kernel = *at(index_.kernels(), request_.kernel);
    const auto own = variant_of(kernel.part());
    if (!own) return false;
    recipe_.options = &own->section->details();
    flavor_ = recipe_.options->flavor();
    recipe_.variant = own->variant;
    key_.add(view(at(index_.parts(), kernel.part())->name())).add(recipe_.architecture.name());
    if (!add_variant(*own)) return false;
    if (recipe_.ingredients.empty()) throw_inconsistent();
    recipe_.key = key_.key();
    return true;
  }

 private:
  /// The first built cell that agrees with the values: a filled slot may have unset axes.
  const format::Cell* find_cell(const format::Part& part, const format::Grid& grid, size_t depth,
                                std::uint64_t offset) const {
    if (depth == part.axes()->size()) {
      const format::Cell* const cell = at(grid.cells(), offset);
      return cell->unit() != none ? cell : nullptr;
    }
    const std::uint32_t axis = part.axes()->Get(depth);
    const std::uint32_t count = at(index_.axes(), axis)->values()->size();
    const std::uint32_t given = recipe_.values[axis];
    if (given != none) return find_cell(part, grid, depth + 1, offset * count + given);
    for (std::uint32_t value = 0; value < count; ++value) {
      if (const auto* cell = find_cell(part, grid, depth + 1, offset * count + value)) return cell;
    }
    return nullptr;
  }

  LinkedVariant variant_at(std::uint32_t part, format::Cell place) {
    const LoadedSection& section = file_.section(place.unit(), recipe_.architecture);
    key_.add(section.identity);
    return recipe_.variants.emplace_back(
        LinkedVariant{part, place, &section, at(section.details().variants(), place.position())});
  }

  std::optional<LinkedVariant> variant_of(std::uint32_t position) {
    const format::Part& part = *at(index_.parts(), position);
    const format::Grid* const grid = find_grid(part, recipe_.architecture, flavor_);
    const format::Cell* const cell = grid != nullptr ? find_cell(part, *grid, 0, 0) : nullptr;
    if (cell == nullptr) return std::nullopt;
    variant_at(position, *cell);
    LinkedVariant& added = recipe_.variants.back();
    added.code = grid->codes() != nullptr ? at(grid->codes(), cell - grid->cells()->Get(0))
                                          : added.section->identity + cell->position();
    return added;
  }

  /// The key takes what a variant holds and not its position, since two may be the same kernel.
  bool add_variant(const LinkedVariant& added) {
    const format::Details& details = added.section->details();
    const format::Variant& variant = *added.variant;
    recipe_.stateful |= variant.stateful();
    recipe_.debug |= details.debug();
    recipe_.full_debug |= details.debug() && details.opt() == 0;
    recipe_.lineinfo |= details.lineinfo() || details.debug();
    for (const format::Entry* entry : items(variant.entries())) key_.add(view(entry->symbol()));
    for (const format::Piece* piece : items(variant.pieces())) {
      const Ingredient& ingredient =
          recipe_.ingredients.emplace_back(Ingredient{added.section, piece});
      for (const Form form : {Form::lto, Form::ptx, Form::cubin})
        key_.add(join(ingredient.images(form)));
    }
    for (const format::Global* global : items(variant.globals())) {
      recipe_.globals.push_back(global);
      key_.add(view(global->symbol()));
    }
    bool whole = true;
    for (const flatbuffers::String* name : items(variant.links())) whole &= add_link(view(name));
    for (const flatbuffers::String* name : items(variant.uses())) whole &= add_slot(view(name));
    return whole;
  }

  bool add_link(std::string_view name) {
    if (!links_.insert(name).second) return true;
    const auto unit =
        position_named<format::Unit>(*index_.units(), name, [](const auto&) { return true; });
    return add_variant(variant_at(none, {unit, 0}));
  }

  bool add_slot(std::string_view name) {
    if (!slots_.insert(name).second) return true;
    const auto slot = variant_of(position_named<format::Part>(
        *index_.parts(), name, [](const auto& each) { return each.slot(); }));
    if (!slot) return false;
    const format::Declaration* const first = slot->variant->declaration();
    std::vector<const format::Declaration*> declarations = {first};
    for (const auto* each : items(slot->variant->further_declarations()))
      declarations.push_back(each);
    const auto code = request_.slots.find(name);
    if (code == request_.slots.end()) {
      for (const format::Declaration* each : declarations) {
        if (each != nullptr && !each->implemented()) recipe_.unfilled.push_back(each);
      }
      return add_variant(*slot);
    }
    if (first == nullptr) throw_inconsistent();
    recipe_.filled.push_back({std::string(name), code->second, slot->section, declarations});
    key_.add(code->second->key);
    for (const format::Declaration* each : declarations)
      key_.add(view(each->symbol())).add(view(each->signature()));
    return true;
  }

  const PackageFile& file_;
  const format::Index& index_;
  const Request& request_;
  Recipe& recipe_;
  std::uint32_t flavor_ = 0;
  KeyBuilder key_;
  std::set<std::string_view> slots_;
  std::set<std::string_view> links_;
};

}  // namespace

const flatbuffers::Vector<std::uint32_t>& Ingredient::images(Form form) const {
  if (form == Form::lto) return items(piece->lto());
  return items(form == Form::ptx ? piece->ptx() : piece->cubin());
}

std::vector<Ingredient> in_link_order(const Recipe& recipe) {
  std::vector<Ingredient> ingredients = recipe.ingredients;
  const auto most = std::ranges::max_element(
      ingredients, {}, [](const Ingredient& each) { return each.piece->shared_alignment(); });
  std::rotate(ingredients.begin(), most, std::next(most));
  return ingredients;
}

PtxasFlags ptxas_flags_of(const Recipe& recipe) {
  const int level = recipe.options->opt();
  return sort_ptxas_flags(strings_of(recipe.options->ptxas_flags()), level >= 0 && level < 3);
}

const format::Grid* find_grid(const format::Part& part, Architecture architecture,
                              std::uint32_t flavor) {
  for (const format::Grid* grid : *part.grids()) {
    if (architecture_of(*grid->architecture()) == architecture && grid->flavor() == flavor) {
      return grid;
    }
  }
  return nullptr;
}

std::optional<Recipe> make_recipe(const PackageFile& file, const Request& request,
                                  const Resolution& resolution) {
  Recipe recipe{.kernel = request.kernel,
                .architecture = resolution.architecture,
                .values = resolution.values};
  if (!Gatherer(file, request, recipe).gather()) return std::nullopt;
  return recipe;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
