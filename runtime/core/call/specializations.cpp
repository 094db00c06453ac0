#include "call/specializations.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

bool is_consistent(const format::Specialization& stored, size_t parameters) {
  const size_t values = items(stored.values()).size();
  const auto& maps = items(stored.tensor_maps());
  const size_t limits[] = {parameters, values, maps.size(), 1};
  bool fits = values <= most_values && maps.size() <= most_tensor_maps &&
              items(stored.arguments()).size() <= most_arguments;
  for (const format::TensorMap* map : maps)
    fits &= map->rank() <= highest_rank && map->first_value() + values_taken(*map) <= values;
  for (const format::Argument* each : items(stored.arguments())) {
    fits &= each->source() <= format::Source::MAX &&
            each->position() < limits[static_cast<size_t>(each->source())];
  }
  return fits;
}

}  // namespace

void Specialization::complete(LaunchConfig& config) const {
  if (config.cluster.x == 0 && config.grid.x > 0 && config.grid.x <= INT32_MAX && stored->cluster())
    config.grid.x *= stored->cluster();
  config.cluster = stored->cluster();
  config.block = stored->threads();
  config.shared_memory = stored->shared_memory();
  config.cooperative |= stored->cooperative();
  // The kernel ahead in the stream may still be using the same scratch memory.
  config.programmatic = (config.programmatic || stored->programmatic()) && stored->scratch() == 0;
}

std::vector<Specialization> specializations_of(const NameScope& scope) {
  const auto& stored = items(scope.entry.entry->specializations());
  std::vector<Specialization> all(stored.size());
  for (std::uint32_t i = 0; i < stored.size(); ++i) {
    Specialization& each = all[i];
    each.stored = stored.Get(i);
    if (!is_consistent(*each.stored, scope.entry.parameters().size())) throw_inconsistent();
    const NameScope without_sizes{scope.entry, scope.values, {}, scope.device};
    add_formulas(each.stored->conditions(), without_sizes, each.conditions);
    add_formulas(each.stored->values(), without_sizes, each.values);
  }
  return all;
}

size_t specialization_for(const std::vector<Specialization>& all, Addresses arguments) {
  size_t position = 0;
  while (position + 1 < all.size() && first_false(all[position].conditions, arguments) != nullptr)
    ++position;
  return position;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
