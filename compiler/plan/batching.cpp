#include "plan/batching.hpp"

#include <algorithm>
#include <utility>

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr size_t max_groups = 20'000;

}  // namespace

Batcher::Group& Batcher::group_for(UnitBasis basis, int unit_size) {
  const auto [known, added] = group_numbers_.try_emplace(std::move(basis), groups_.size());
  if (added && groups_.size() == max_groups) {
    throw std::length_error(
        "the package is past the limit of 20,000 units; `defines` that vary make one for each "
        "variant");
  }
  if (added) groups_.push_back({&known->first, unit_name(known->first), unit_size});
  Group& group = groups_[known->second];
  group.unit_size = std::min(group.unit_size, unit_size);
  return group;
}

std::pair<std::uint32_t, bool> Batcher::add(Expansion expansion, size_t architecture) {
  budget_.spend(10 + (expansion.unit_bytes + expansion.variant_bytes) / 64);
  Group& group = group_for(std::move(expansion.unit), expansion.unit_size);
  if (group.variants.empty()) budget_.spend(64 + expansion.unit_bytes / 8);
  std::string label = std::exchange(expansion.variant.label, {});
  const auto [variant, new_variant] =
      group.variants.try_emplace(std::move(expansion.variant), variants_.size());
  if (new_variant) {
    budget_.spend(32 + expansion.variant_bytes / 8);
    variants_.push_back({std::move(label)});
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
    expansion.unit.options = {.include_dirs = kernel.options.include_dirs};
  }
  expansion.unit_bytes = weight_of(expansion.unit);
  std::string name = group_for(expansion.unit, expansion.unit_size).name;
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
    std::map<unsigned long long, std::vector<std::uint32_t>> by_mask;
    for (const auto& [variant, spec] : specs)
      by_mask[variants_[variant].architectures.to_ullong()].push_back(variant);
    size_t number = 0;
    for (const auto& [mask, variants] : by_mask) {
      // Units of even size finish at about the same time.
      const size_t count = (variants.size() + group.unit_size - 1) / group.unit_size;
      for (size_t chunk = 0; chunk < count; ++chunk, ++number) {
        UnitSpec& unit = units.emplace_back(UnitSpec{*group.basis, group.name});
        if (number > 0) unit.name += concat('.', number);
        for (size_t i = 0; i < architectures.size(); ++i) {
          if (Mask(mask)[i]) unit.architectures.push_back(architectures[i]);
        }
        const size_t end = variants.size() * (chunk + 1) / count;
        for (size_t i = variants.size() * chunk / count; i < end; ++i) {
          places[variants[i]] = {static_cast<std::uint32_t>(units.size() - 1),
                                 static_cast<std::uint32_t>(unit.variants.size())};
          unit.variants.push_back(std::move(specs.at(variants[i])));
        }
      }
    }
  }
  return {std::move(units), std::move(places)};
}

}  // namespace kernpack::compiler
