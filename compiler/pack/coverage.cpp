#include "pack/coverage.hpp"

#include <algorithm>

#include "plan/walk.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

std::vector<PartAxes> axes_of_parts(const format::Index& index) {
  std::vector<PartAxes> parts(index.parts()->size());
  for (std::uint32_t part = 0; part < parts.size(); ++part) {
    std::set<std::uint32_t> seen = {part};
    for (std::vector<std::uint32_t> pending = {part}; !pending.empty();) {
      const format::Part& next = *at(index.parts(), pending.back());
      pending.pop_back();
      for (const std::uint32_t axis : *next.axes()) {
        at(index.axes(), axis);
        parts[part].reached.insert(axis);
      }
      if (seen.size() == 1) parts[part].own = parts[part].reached;
      for (const std::uint32_t slot : *next.uses()) {
        if (seen.insert(slot).second) pending.push_back(slot);
      }
    }
  }
  return parts;
}

/// The slots that the part's variant in a recipe calls.
Walk::Variant variant_in(const format::Index& index, const Recipe& recipe, std::uint32_t part) {
  Walk::Variant found{.flavor = recipe.options->flavor()};
  const auto own = std::ranges::find(recipe.variants, part, &LinkedVariant::part);
  if (own == recipe.variants.end()) return found;
  for (const std::string& name : strings_of(own->variant->uses())) {
    for (const std::uint32_t slot : *index.parts()->Get(part)->uses()) {
      if (view(index.parts()->Get(slot)->name()) == name) found.uses.push_back(slot);
    }
  }
  return found;
}

}  // namespace

AxisSizes axis_sizes(const format::Index& index) {
  AxisSizes sizes;
  for (const format::Axis* axis : *index.axes()) sizes.push_back(axis->values()->size());
  return sizes;
}

std::vector<Recipe> covering_recipes(const PackageFile& file, bool every_variant) {
  const format::Index& index = file.index();
  const AxisSizes sizes = axis_sizes(index);
  const std::vector<PartAxes> parts = axes_of_parts(index);
  std::vector<Recipe> recipes;
  std::set<std::tuple<std::string, std::uint32_t, std::uint32_t>> covered;
  // The build did the same walk within its limit.
  Budget unlimited(UINT64_MAX);
  for (std::uint32_t kernel = 0; kernel < index.kernels()->size(); ++kernel) {
    const Request request{kernel, Values(sizes.size(), none)};
    RuledRequest ruled = with_rules(file, request);
    // A module's first kernel stands for all that share its rules.
    if (ruled.query.member > 0) continue;
    for (const Architecture architecture : ruled.rules.architectures) {
      const auto visit = [&](std::uint32_t part, const Values& offered) {
        ruled.query.given = offered;
        std::ranges::replace(ruled.query.given, none, 0);
        const Resolution resolution = resolve(ruled.rules, ruled.query, architecture);
        const auto recipe =
            resolution.offered() ? make_recipe(file, request, resolution) : std::nullopt;
        if (!recipe) return Walk::Variant();
        const size_t before = covered.size();
        for (const LinkedVariant& each : recipe->variants)
          covered.emplace(architecture.name(), each.place.unit(),
                          every_variant ? each.place.position() : 0);
        if (covered.size() > before) recipes.push_back(*recipe);
        return variant_in(index, *recipe, part);
      };
      Walk{sizes, parts, ruled.rules, unlimited, visit}.run(index.kernels()->Get(kernel)->part(),
                                                            architecture);
    }
  }
  return recipes;
}

}  // namespace kernpack::compiler
