#include "package/recipe.hpp"

#include <algorithm>
#include <set>

#include <kernpack/error.hpp>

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

  void gather() {
    const format::Kernel& kernel = *at(index_.kernels(), request_.kernel);
    const format::Part& part = *at(index_.parts(), kernel.part());
    key_.add(view(part.name())).add(recipe_.architecture.name());
    const auto [section, variant] = variant_of(part);
    recipe_.options = &section->details();
    flavor_ = recipe_.options->flavor();
    recipe_.variant = variant;
    add_options(section->details());
    for (const format::Entry* entry : *variant->entries()) key_.add(view(entry->symbol()));
    add_variant(*section, *variant);
    if (recipe_.ingredients.empty()) throw_inconsistent();
    recipe_.key = key_.key();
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

  std::pair<const LoadedSection*, const format::Variant*> variant_of(const format::Part& part) {
    const format::Grid* const grid = find_grid(part, recipe_.architecture, flavor_);
    const format::Cell* const cell = grid != nullptr ? find_cell(part, *grid, 0, 0) : nullptr;
    if (cell == nullptr) {
      throw Error(ErrorCode::invalid_argument,
                  concat(describe_kernel(index_, request_.kernel),
                         " does not offer these values: no variant of '", view(part.name()),
                         "' was built for them"));
    }
    const LoadedSection& section = file_.section(cell->unit(), recipe_.architecture);
    recipe_.places.push_back(*cell);
    return {&section, at(section.details().variants(), cell->position())};
  }

  void add_options(const format::Details& details) {
    key_.add(details.ftz()).add(details.prec_div()).add(details.prec_sqrt()).add(details.fma());
    key_.add(details.opt() + 1).add(details.max_registers());
    key_.add(join(strings_of(details.ptxas_flags()), "\n"));
  }

  void add_variant(const LoadedSection& section, const format::Variant& variant) {
    recipe_.stateful |= variant.stateful();
    recipe_.debug |= section.details().debug();
    recipe_.full_debug |= section.details().debug() && section.details().opt() == 0;
    recipe_.lineinfo |= section.details().lineinfo() || section.details().debug();
    key_.add(section.details().debug()).add(section.details().lineinfo());
    for (const format::Piece* piece : *variant.pieces()) {
      const Ingredient& ingredient = recipe_.ingredients.emplace_back(Ingredient{&section, piece});
      for (const Form form : {Form::lto, Form::ptx, Form::cubin}) {
        key_.add(ingredient.images(form).size());
        for (const std::uint32_t image : ingredient.images(form)) {
          key_.add(at(section.details().images(), image)->blob().checksum());
        }
      }
    }
    for (const format::Global* global : *variant.globals()) {
      recipe_.globals.push_back(global);
      key_.add(view(global->symbol()));
    }
    for (const flatbuffers::String* name : *variant.links()) add_link(view(name));
    for (const flatbuffers::String* name : *variant.uses()) add_slot(view(name));
  }

  void add_link(std::string_view name) {
    if (!links_.insert(name).second) return;
    const auto unit =
        position_named<format::Unit>(*index_.units(), name, [](const auto&) { return true; });
    const LoadedSection& section = file_.section(unit, recipe_.architecture);
    recipe_.places.emplace_back(unit, 0);
    add_variant(section, *at(section.details().variants(), 0));
  }

  void add_slot(std::string_view name) {
    if (!slots_.insert(name).second) return;
    const auto part = position_named<format::Part>(*index_.parts(), name,
                                                   [](const auto& each) { return each.slot(); });
    const auto [section, variant] = variant_of(*index_.parts()->Get(part));
    const format::Declaration* const declaration = variant->declaration();
    const auto code = request_.slots.find(name);
    if (code == request_.slots.end()) {
      if (declaration != nullptr && !declaration->implemented()) {
        recipe_.unfilled.push_back(declaration);
      }
      add_variant(*section, *variant);
      return;
    }
    if (declaration == nullptr) throw_inconsistent();
    recipe_.filled.push_back({std::string(name), code->second, section, declaration});
    key_.add(code->second->key)
        .add(view(declaration->symbol()))
        .add(view(declaration->signature()));
    key_.add(declaration->source() != nullptr ? view(declaration->source()) : "");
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
  if (form == Form::lto) return *piece->lto();
  return form == Form::ptx ? *piece->ptx() : *piece->cubin();
}

std::vector<Ingredient> in_link_order(const Recipe& recipe) {
  std::vector<Ingredient> ingredients = recipe.ingredients;
  const auto most = std::ranges::max_element(
      ingredients, {}, [](const Ingredient& each) { return each.piece->shared_alignment(); });
  std::rotate(ingredients.begin(), most, std::next(most));
  return ingredients;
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

Recipe make_recipe(const PackageFile& file, const Request& request, Architecture architecture,
                   Assignment values) {
  Recipe recipe{
      .kernel = request.kernel, .architecture = architecture, .values = std::move(values)};
  Gatherer(file, request, recipe).gather();
  return recipe;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
