#include "plan/batching.hpp"

#include <algorithm>
#include <map>

#include "base/system.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr size_t max_groups = 20'000;

std::string values_of(const std::vector<Text>& texts) {
  return join(texts, "\n", [](const Text& text) { return text.value; });
}

std::string identity_of(const UnitSpec& unit) {
  return concat(unit.title.value, '\t', values_of(unit.sources), '\t', unit.options.identity(),
                '\t', static_cast<int>(unit.foreign), unit.flavor, '\t',
                join(unit.forms, "", [](Form form) { return name_of(form); }),
                unit.slot_math == Math() ? "" : concat('\t', unit.slot_math.bits()));
}

std::string identity_of(const VariantSpec& variant) {
  const auto entry_text = [](const EntrySpec& entry) {
    return concat(entry.code.value, '\n', static_cast<int>(entry.is_body),
                  entry.launch_bounds.value, '\n', entry.signature.value);
  };
  return concat(join(variant.entries, "\n", entry_text), '\t', variant.function.value, '\t',
                variant.impl.value, '\t', variant.signature.value, '\t', values_of(variant.globals),
                '\t', join(variant.uses), '\t', join(variant.links));
}

std::string unit_name(std::string_view part, Key key) {
  std::string name(part.substr(0, 64));
  std::ranges::replace_if(name, [](char c) { return !is_word_character(c); }, '_');
  return concat(name, '.', key.name().substr(0, 10));
}

}  // namespace

std::pair<std::uint32_t, bool> Batcher::add(const std::string& part, Expansion expansion,
                                            size_t architecture) {
  const std::string unit_identity = identity_of(expansion.unit);
  const std::string variant_identity = identity_of(expansion.variant);
  budget_.spend(10 + (unit_identity.size() + variant_identity.size()) / 64);
  const Key unit_key = KeyBuilder().add(unit_identity).key();
  const auto [group, new_group] = group_numbers_.emplace(unit_key, groups_.size());
  if (new_group) {
    if (groups_.size() == max_groups) {
      throw std::length_error(
          "the package is past the limit of 20,000 units; `defines` that vary make one for each "
          "variant");
    }
    budget_.spend(64 + unit_identity.size() / 8);
    expansion.unit.name = unit_name(part, unit_key);
    groups_.push_back({std::move(expansion.unit), expansion.unit_size});
  }
  Group& members = groups_[group->second];
  members.unit_size = std::min(members.unit_size, expansion.unit_size);

  const Key key = KeyBuilder().add(unit_key).add(variant_identity).key();
  const auto [variant, new_variant] = variant_numbers_.emplace(key, variants_.size());
  if (new_variant) {
    budget_.spend(32 + variant_identity.size() / 8);
    members.variants.push_back(variant->second);
    variants_.push_back({std::move(expansion.variant)});
  }
  Mask& mask = variants_[variant->second].architectures;
  const bool added = !mask[architecture];
  mask.set(architecture);
  return {variant->second, added};
}

std::string Batcher::add_link(const UnitSpec& kernel, const Text& file, size_t architecture) {
  Expansion expansion{.unit = {.kind = UnitKind::link,
                               .title = {concat("'", file.value, "'"), file.at},
                               .sources = {file},
                               .foreign = source_kind(file.value) != SourceKind::cpp,
                               .options = kernel.options,
                               .forms = kernel.forms}};
  // No option changes a ready-made file, so every kernel shares one copy of it.
  if (source_kind(file.value) == SourceKind::ready_made) {
    expansion.unit.options = {.include_dirs = kernel.options.include_dirs};
  }
  const std::string_view stem = std::string_view(file.value).substr(file.value.rfind('/') + 1);
  std::string name = unit_name(stem, KeyBuilder().add(identity_of(expansion.unit)).key());
  add(std::string(stem), std::move(expansion), architecture);
  return name;
}

std::pair<std::vector<UnitSpec>, std::vector<Place>> Batcher::finish(
    const std::vector<Architecture>& architectures) && {
  std::vector<UnitSpec> units;
  std::vector<Place> places(variants_.size());
  for (const Group& group : groups_) {
    std::map<unsigned long long, std::vector<std::uint32_t>> by_mask;
    for (const std::uint32_t variant : group.variants) {
      by_mask[variants_[variant].architectures.to_ullong()].push_back(variant);
    }
    size_t number = 0;
    for (const auto& [mask, variants] : by_mask) {
      // Units of even size finish at about the same time.
      const size_t count = (variants.size() + group.unit_size - 1) / group.unit_size;
      for (size_t chunk = 0; chunk < count; ++chunk, ++number) {
        UnitSpec& unit = units.emplace_back(group.unit);
        if (number > 0) unit.name += concat('.', number);
        for (size_t i = 0; i < architectures.size(); ++i) {
          if (Mask(mask)[i]) unit.architectures.push_back(architectures[i]);
        }
        const size_t end = variants.size() * (chunk + 1) / count;
        for (size_t i = variants.size() * chunk / count; i < end; ++i) {
          places[variants[i]] = {static_cast<std::uint32_t>(units.size() - 1),
                                 static_cast<std::uint32_t>(unit.variants.size())};
          unit.variants.push_back(std::move(variants_[variants[i]].spec));
        }
      }
    }
  }
  return {std::move(units), std::move(places)};
}

}  // namespace kernpack::compiler
