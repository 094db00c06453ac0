#include "plan/batching.hpp"

#include <algorithm>
#include <climits>
#include <utility>

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr size_t max_groups = 20'000;

bool is_plain_kernel(const Expansion& expansion) {
  const auto is_plain = [](const EntrySpec& entry) {
    return !entry.is_body && !contains(entry.code.value, "<");
  };
  return expansion.unit.kind == UnitKind::kernel && !expansion.unit.foreign &&
         !expansion.unit_size && std::ranges::all_of(expansion.variant.entries, is_plain);
}

void name_owners(UnitSpec& unit) {
  std::set<Text> owners;
  for (const VariantSpec& variant : unit.variants) owners.insert(variant.owner);
  unit.title = unit.variants[0].owner;
  if (owners.size() > 1)
    unit.title.value +=
        concat(" and ", owners.size() - 1, owners.size() > 2 ? " others" : " other");
}

}  // namespace

Batcher::Group& Batcher::group_for(UnitBasis basis) {
  const std::string part = basis.part;
  if (basis.kind == UnitKind::kernel) {
    basis.part = {};
    basis.title = {};
  }
  const auto [known, added] = group_numbers_.try_emplace(std::move(basis), groups_.size());
  if (added && groups_.size() == max_groups) {
    throw std::length_error(
        "the package is past the limit of 20,000 units; `defines` that vary make one for each "
        "variant");
  }
  if (added) groups_.push_back({&known->first, unit_name(part, known->first)});
  Group& group = groups_[known->second];
  if (group.parts.empty() || group.parts.back() != part) group.parts.push_back(part);
  return group;
}

std::pair<std::uint32_t, bool> Batcher::add(Expansion expansion, size_t architecture,
                                            std::vector<std::uint32_t> values) {
  budget_.spend(10 + (expansion.unit_bytes + expansion.variant_bytes) / 64);
  const bool weightless = is_plain_kernel(expansion);
  Group& group = group_for(std::move(expansion.unit));
  if (expansion.unit_size)
    group.unit_size = std::min(group.unit_size.value_or(INT_MAX), *expansion.unit_size);
  if (group.variants.empty()) budget_.spend(64 + expansion.unit_bytes / 8);
  std::string label = std::exchange(expansion.variant.label, {});
  const auto [variant, new_variant] =
      group.variants.try_emplace(std::move(expansion.variant), variants_.size());
  if (new_variant) {
    budget_.spend(32 + expansion.variant_bytes / 8);
    values.insert(values.begin(), group.parts.size() - 1);
    variants_.push_back({std::move(label), {variant->second, std::move(values), weightless}});
  }
  Mask& mask = variants_[variant->second].architectures;
  const bool added = !mask[architecture];
  mask.set(architecture);
  return {variant->second, added};
}

std::string Batcher::add_link(const UnitBasis& kernel, const Text& file, size_t architecture) {
  Expansion expansion{.unit = {.kind = UnitKind::link,
                               .part = file.value.substr(file.value.rfind('/') + 1),
                               .title = {concat("'", file.value, "'"), file.at},
                               .sources = {file},
                               .foreign = language_of(file.value) != Language::cuda,
                               .options = kernel.options,
                               .forms = kernel.forms}};
  // No option changes a ready-made file, so every kernel shares one copy of it.
  if (const LanguageTraits* const traits = traits_of(file.value);
      traits != nullptr && !traits->compiled) {
    expansion.unit.options = {.include_dirs = kernel.options.include_dirs,
                              .system_include_dirs = kernel.options.system_include_dirs};
  }
  expansion.variant.owner = expansion.unit.title;
  expansion.unit_bytes = weight_of(expansion.unit);
  std::string name = group_for(expansion.unit).name;
  add(std::move(expansion), architecture);
  return name;
}

std::pair<std::vector<UnitSpec>, std::vector<Place>> Batcher::finish(
    const std::vector<Architecture>& architectures) && {
  std::vector<UnitSpec> units;
  std::vector<Place> places(variants_.size());
  for (Group& group : groups_) {
    std::map<std::uint32_t, VariantSpec> specs;
    while (!group.variants.empty()) {
      auto node = group.variants.extract(group.variants.begin());
      node.key().label = std::move(variants_[node.mapped()].label);
      specs.emplace(node.mapped(), std::move(node.key()));
    }
    std::map<unsigned long long, std::vector<Point>> by_mask;
    for (const auto& [variant, spec] : specs)
      by_mask[variants_[variant].architectures.to_ullong()].push_back(variants_[variant].point);
    for (const auto& [mask, points] : by_mask) {
      for (const auto& variants : partition(points, group.unit_size.value_or(default_unit_size))) {
        UnitSpec& unit = units.emplace_back(UnitSpec{*group.basis, group.name});
        if (variants[0] != specs.begin()->first)
          unit.name += '.' + variant_digest(specs.at(variants[0]));
        for (size_t i = 0; i < architectures.size(); ++i) {
          if (Mask(mask)[i]) unit.architectures.push_back(architectures[i]);
        }
        for (const std::uint32_t variant : variants) {
          places[variant] = {static_cast<std::uint32_t>(units.size() - 1),
                             static_cast<std::uint32_t>(unit.variants.size())};
          unit.variants.push_back(std::move(specs.at(variant)));
        }
        unit.part = group.parts[variants_[variants[0]].point.coordinates[0]];
        name_owners(unit);
      }
    }
  }
  return {std::move(units), std::move(places)};
}

}  // namespace kernpack::compiler
