#include "pack/state_survey.hpp"

#include <algorithm>
#include <numeric>

#include "plan/sharing.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// For each member, what the link's kernels reach of it.
std::vector<Footprint> footprints_of(const Link& link) {
  std::vector<Footprint> footprints;
  std::vector<std::string> pending;
  const bool opaque =
      std::ranges::any_of(link.members, [](const Member& each) { return each.facts->opaque; });
  for (const Member& member : link.members) {
    const Footprint& own = footprints.emplace_back(member.facts->footprint);
    pending.insert(pending.end(), own.needs.begin(), own.needs.end());
    // Code that cannot be read may call anything.
    for (const auto& [symbol, footprint] : member.facts->exports) {
      if (opaque) pending.push_back(symbol);
    }
  }
  for (std::set<std::string> seen; !pending.empty();) {
    const auto [symbol, added] = seen.insert(pending.back());
    pending.pop_back();
    for (size_t i = 0; added && i < link.members.size(); ++i) {
      const auto& exports = link.members[i].facts->exports;
      const auto found = exports.find(*symbol);
      if (found == exports.end()) continue;
      footprints[i].merge(found->second);
      pending.insert(pending.end(), found->second.needs.begin(), found->second.needs.end());
    }
  }
  return footprints;
}

void note_splits(const Link& link, const std::vector<Footprint>& footprints, const Footprint& all,
                 std::map<std::string, Split>& splits) {
  std::map<std::string_view, const Member*> holders;
  for (size_t i = 0; i < footprints.size(); ++i) {
    for (const auto& [key, own] : footprints[i].variables) {
      const Member& second = link.members[i];
      const Member& first = *holders.emplace(key, &second).first->second;
      const VariableFacts& variable = all.variables.at(key);
      if (!own.internal || &first == &second || !variable.may_change() || !variable.is_seen())
        continue;
      const auto name = concat(key, first.variant->owner.value, second.variant->owner.value);
      splits.emplace(name, Split{variable, first, second}).first->second.variable.merge(variable);
    }
  }
}

void remember(std::set<Key>& links, Key link) {
  if (links.size() < 2) links.insert(link);
}

/// Kernels that both list a variable have a copy each, and may count on that.
bool list_one_variable(const StateSurvey& survey, std::uint32_t a, std::uint32_t b) {
  return std::ranges::any_of(survey.variables, [&](const auto& each) {
    const auto lists = [&](std::uint32_t module) {
      const auto reach = each.second.find(module);
      return reach != each.second.end() && reach->second.variable.listed;
    };
    return lists(a) && lists(b);
  });
}

}  // namespace

StateSurvey::StateSurvey(const Assembly& assembly) {
  std::map<std::string, Split> found;
  assembly.for_each_link([&](const Link& link) {
    const std::vector<Footprint> footprints = footprints_of(link);
    Footprint all;
    for (const Footprint& footprint : footprints) all.merge(footprint);
    note_splits(link, footprints, all, found);
    for (const auto& [key, variable] : all.variables) {
      if (variable.in_shared_memory) continue;
      Reach& reach = variables[key][link.module];
      reach.variable.merge(variable);
      const std::string architecture = link.recipe.architecture.name();
      if (variable.changes()) remember(reach.writers[architecture], link.recipe.key);
      if (variable.is_seen()) remember(reach.readers[architecture], link.recipe.key);
    }
    for (const CallShape shape : all.code.given) functions[shape][link.module].gives = true;
    for (const CallShape shape : all.code.called) {
      Calls& calls = functions[shape][link.module];
      calls.calls = true;
      calls.stranded |= !all.code.taken.contains(shape) &&
                        link.recipe.ingredients[0].images(Form::lto).size() > 0;
    }
  });
  for (auto& [name, split] : found) splits.push_back(std::move(split));
}

std::vector<Bond> StateSurvey::bonds() const {
  std::vector<Bond> all;
  for (const auto& [key, modules] : variables) {
    VariableFacts whole;
    std::vector<std::uint32_t> parts;
    for (const auto& [module, reach] : modules) {
      whole.merge(reach.variable);
      parts.push_back(module);
    }
    const auto listers = std::ranges::stable_partition(
        parts, [&](std::uint32_t module) { return !modules.at(module).variable.listed; });
    if (parts.size() > 1 && listers.size() < parts.size() && whole.may_change() && whole.is_seen())
      all.push_back({whole.name, parts, whole.changes()});
  }
  for (const auto& [shape, modules] : functions) {
    // A module that takes no such address surely needs the others. The rest only may.
    for (const bool certain : {true, false}) {
      Bond bond{.certain = certain};
      for (const auto& [module, use] : modules) {
        if (certain ? use.stranded : use.calls) bond.modules.push_back(module);
      }
      const bool called = !bond.modules.empty();
      bool given = false;
      for (const auto& [module, use] : modules) {
        given |= use.gives;
        if (use.gives && std::ranges::count(bond.modules, module) == 0)
          bond.modules.push_back(module);
      }
      if (called && given && bond.modules.size() > 1) all.push_back(std::move(bond));
    }
  }
  return all;
}

std::map<std::string, std::string> modules_to_share(const Assembly& assembly) {
  const Plan& plan = assembly.plan;
  const StateSurvey survey(assembly);
  // Each part's group is known by its first part.
  std::vector<std::uint32_t> groups(plan.graph.parts.size());
  std::iota(groups.begin(), groups.end(), 0);
  for (const Bond& bond : survey.bonds()) {
    std::vector<std::uint32_t> leaders;
    for (const std::uint32_t part : bond.modules) {
      const auto leader = std::ranges::find_if(leaders, [&](std::uint32_t other) {
        return groups[other] == groups[part] ||
               (!obstacle_to_sharing(plan, other, part) &&
                (bond.certain ||
                 (link_alike(plan, other, part) && !list_one_variable(survey, other, part))));
      });
      if (leader == leaders.end()) {
        leaders.push_back(part);
        continue;
      }
      const auto [kept, joined] = std::minmax({groups[*leader], groups[part]});
      std::ranges::replace(groups, joined, kept);
    }
  }
  std::vector<size_t> sizes(groups.size());
  for (const std::uint32_t group : groups) ++sizes[group];
  std::map<std::string, std::string> modules;
  for (std::uint32_t part = 0; part < groups.size(); ++part) {
    const size_t others = sizes[groups[part]] - 1;
    for (const PartSpec* kernel : plan.graph.parts[part].members) {
      // No module of the manifest has such a name.
      if (others > 0)
        modules[kernel->name.value] =
            concat(plan.graph.parts[groups[part]].first().name.value, '+', others);
    }
  }
  return modules;
}

}  // namespace kernpack::compiler
