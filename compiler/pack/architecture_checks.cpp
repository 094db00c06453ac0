#include "pack/architecture_checks.hpp"

#include <algorithm>

#include "plan/architectures.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// The architecture to add, if the first device that passes the test would run code that fails it.
std::optional<Architecture> missing_for(const std::string& test, std::vector<Architecture> built,
                                        const std::vector<Capability>& devices) {
  const auto digits = test.substr(0, test.find_first_of("af"));
  const int number = *parse_number<int>(digits);
  const auto device =
      std::ranges::find_if(devices, [&](Capability each) { return each.number() >= number; });
  if (device == devices.end() || (digits != test && (device->number() != number || number < 90)))
    return std::nullopt;
  const Architecture wanted{device->number(), test.ends_with('a')   ? Architecture::Kind::specific
                                              : test.ends_with('f') ? Architecture::Kind::family
                                                                    : Architecture::Kind::plain};
  std::ranges::sort(built, more_specific);
  const auto taken = std::ranges::find_if(built, [&](auto each) { return each.serves(*device); });
  if (taken == built.end() || (taken->number >= number && taken->kind >= wanted.kind))
    return std::nullopt;
  return wanted;
}

}  // namespace

void check_architectures(const Assembly& assembly, Diagnostics& diagnostics) {
  const Plan& plan = assembly.plan;
  std::set<std::string> reported;
  for (std::uint32_t part = 0; part < plan.graph.parts.size(); ++part) {
    const PartSpec& spec = plan.graph.parts[part].first();
    const std::vector<Architecture> built = plan.architectures_of(part);
    std::set<const UnitFacts*> units;
    std::map<std::pair<int, std::string>, std::string> missing;
    const auto note = [&](const Member& member) {
      if (!units.insert(member.unit_facts).second) return;
      for (const auto& [test, place] : member.unit_facts->architecture_tests) {
        const auto wanted = missing_for(test, built, plan.platform.devices);
        if (wanted && reported.insert(concat(wanted->name(), place)).second)
          missing.emplace(std::pair(wanted->number, wanted->name()), place);
      }
    };
    std::ranges::for_each(assembly.members_of(part), note);
    for (const Witness& witness :
         std::ranges::equal_range(plan.witnesses, part, {}, &Witness::part)) {
      const auto link = assembly.link_for(witness, witness.values);
      for (const Member& member : link->members) {
        if (member.spec->kind == UnitKind::link) note(member);
      }
    }
    if (missing.empty()) continue;
    diagnostics.warning(
        spec.name.at,
        concat("the sources of ", spec.title(), " test for ",
               join(missing, ", ", [](const auto& each) { return "sm_" + each.first.second; }),
               ", but it is built for ", list_architectures(built),
               ", so those devices run the code for older ones. Add them to `architectures`",
               join(missing, "", [](const auto& each) {
                 return concat("\n  | ", each.second, " tests for sm_", each.first.second);
               })));
  }
}

}  // namespace kernpack::compiler
