#include "pack/assembly.hpp"

#include <algorithm>

#include "pack/code_checksums.hpp"
#include "pack/index.hpp"

namespace kernpack::compiler {

using namespace detail;

Assembly::Assembly(const Plan& plan, const BuiltUnits& built)
    : plan(plan), writer_(make_index(plan)), facts_(plan.units.size()) {
  for (std::uint32_t unit = 0; unit < plan.units.size(); ++unit) {
    for (const Architecture architecture : plan.units[unit].architectures) {
      BuiltUnit step = built(plan.units[unit], architecture);
      writer_.add_section(unit, architecture, step);
      facts_[unit].push_back(std::move(step.facts));
    }
  }
  add_code_checksums(*this, writer_.index());
  bytes_ = writer_.draft();
  file_.emplace(bytes_, plan.manifest->package.value);
}

std::optional<Link> Assembly::link_for(const Witness& witness, const Values& values) const {
  const auto* const first = plan.graph.parts[witness.part].members[0];
  const Request request{.kernel = static_cast<std::uint32_t>(first - plan.manifest->kernels.data()),
                        .given = values};
  const Resolution resolution =
      resolve(plan.rules[witness.part], {0, values, plan.graph.parts[witness.part].reached_axes},
              witness.architecture);
  if (!resolution.offered()) return std::nullopt;
  // The plan has built whatever its rules offer.
  Link link{witness.part, make_recipe(file(), request, resolution).value(), {}};
  for (const LinkedVariant& each : link.recipe.variants)
    link.members.push_back(
        member_at({each.place.unit(), each.place.position()}, witness.architecture));
  return link;
}

Member Assembly::member_at(Place place, Architecture architecture) const {
  const UnitSpec& spec = plan.units[place.unit];
  const size_t built =
      std::ranges::find(spec.architectures, architecture) - spec.architectures.begin();
  const UnitFacts& facts = facts_[place.unit][built];
  return {place.unit, &spec, &spec.variants[place.position], &facts,
          &facts.variants[place.position]};
}

std::vector<Member> Assembly::members_of(std::uint32_t part) const {
  std::vector<Member> members;
  for (auto grid = plan.grids.lower_bound({part});
       grid != plan.grids.end() && grid->first.part == part; ++grid) {
    for (const Place place : grid->second) {
      if (place.unit != none)
        members.push_back(member_at(place, plan.architectures[grid->first.architecture]));
    }
  }
  return members;
}

std::string Assembly::describe(const Link& link) const {
  const auto values = named_values(file().index(), link.recipe.kernel, link.recipe.values);
  std::string title = plan.manifest->kernels[link.recipe.kernel].title();
  if (values.empty()) return title;
  return concat(title, " (",
                join(values, ", ", [](const auto& each) { return each.first + '=' + each.second; }),
                ')');
}

void Assembly::for_each_link(const std::function<void(const Link&)>& visit) const {
  std::map<const VariantFacts*, std::uint64_t> digests;
  std::set<Key> varied;
  for (const Witness& witness : plan.witnesses) {
    const Link link = *link_for(witness, witness.values);
    visit(link);
    const Part& module = plan.graph.parts[witness.part];
    for (const std::uint32_t position : module.reached_slots) {
      const Part& slot = plan.graph.parts[position];
      KeyBuilder key;
      key.add(witness.part).add(position).add(witness.architecture.name());
      for (const Member& member : link.members) {
        if (member.spec->kind == UnitKind::slot && member.spec->part == slot.name) continue;
        const auto [digest, added] = digests.try_emplace(member.facts);
        if (added) digest->second = footprint_digest(*member.facts);
        key.add(member.unit).add(digest->second);
      }
      AxisSet free;
      Values values = witness.values;
      for (const std::uint32_t axis : slot.axes) {
        if (!module.axes.contains(axis)) values[*free.insert(axis).first] = 0;
        key.add(values[axis]);
      }
      if (!varied.insert(key.key()).second) continue;
      do {
        const auto other = values == witness.values ? std::nullopt : link_for(witness, values);
        if (other) visit(*other);
      } while (plan.manifest->axes.advance(free, values));
    }
  }
}

}  // namespace kernpack::compiler
