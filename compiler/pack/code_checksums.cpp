#include "pack/code_checksums.hpp"

#include <algorithm>

namespace kernpack::compiler {

using namespace detail;

namespace {

bool has_a_choice(const format::KernelT& kernel) {
  const auto chooses = [](const auto& each) { return each.call && !each.call->choose.empty(); };
  return chooses(kernel) ||
         std::ranges::any_of(kernel.cases, [&](const auto& each) { return chooses(*each); });
}

std::uint32_t checksum_of_variant(const Assembly& assembly, Place place,
                                  Architecture architecture) {
  const Member member = assembly.member_at(place, architecture);
  KeyBuilder key;
  key.add(member.facts->code).add(join(member.facts->launch_directives));
  key.add(member.variant->globals.size());
  const std::vector<UnitSpec>& units = assembly.plan.units;
  for (const std::string& name : member.variant->links) {
    const auto unit = std::ranges::find(units, name, &UnitSpec::name) - units.begin();
    key.add(assembly.member_at({static_cast<std::uint32_t>(unit), 0}, architecture).facts->code);
  }
  return static_cast<std::uint32_t>(key.key().low);
}

}  // namespace

void add_code_checksums(const Assembly& assembly, format::IndexT& index) {
  std::set<std::uint32_t> parts;
  for (const auto& kernel : index.kernels) {
    if (!has_a_choice(*kernel)) continue;
    const auto& slots = assembly.plan.graph.parts[kernel->part].reached_slots;
    parts.insert(slots.begin(), slots.end());
    parts.insert(kernel->part);
  }
  for (const std::uint32_t part : parts) {
    for (const auto& grid : index.parts[part]->grids) {
      for (const format::Cell& cell : grid->cells) {
        grid->codes.push_back(cell.unit() == none
                                  ? 0
                                  : checksum_of_variant(assembly, {cell.unit(), cell.position()},
                                                        architecture_of(*grid->architecture)));
      }
    }
  }
}

}  // namespace kernpack::compiler
