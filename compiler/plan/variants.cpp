#include "plan/variants.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "base/hash.hpp"
#include "base/system.hpp"
#include "plan/architectures.hpp"
#include "plan/offered.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// Added to the bits of the math options, for slots that must also be built as PTX.
constexpr std::uint32_t ptx_flavor = 1U << 31U;

/// Two bits for each switch that a slot may inherit.
std::uint32_t flavor_of(const Options& inherited) {
  std::uint32_t bits = 0;
  for_each_option([&]<class T>(const Option<T>& option) {
    if constexpr (std::is_same_v<T, Switch>) {
      const Switch& value = inherited.*option.field;
      bits = bits << 2U | (value ? 2U + static_cast<unsigned>(*value) : 0U);
    }
  });
  return bits;
}

/// Whether a definition may bring code that LTO cannot take into a link.
bool may_lack_ir(const Definition& definition) {
  const auto not_ir = [](const Text& file) {
    const auto kind = source_kind(file.value);
    return !kind || (kind == SourceKind::ready_made && !file.value.ends_with(".ltoir"));
  };
  const auto asks_debug = [](const OptionsText::Item& item) {
    return item.key == "debug"
               ? item.value.value != "false"
               : contains(item.value.value, "-G") || contains(item.value.value, "device-debug");
  };
  return std::ranges::any_of(definition.sources.value_or(std::vector<Text>()), not_ir) ||
         std::ranges::any_of(definition.link.value_or(std::vector<Text>()), not_ir) ||
         std::ranges::any_of(definition.options.items, asks_debug);
}

class VariantFinder {
 public:
  VariantFinder(Plan& plan, Diagnostics& diagnostics, Budget& budget)
      : plan_(plan),
        manifest_(*plan.manifest),
        axes_(manifest_.axes),
        parts_(plan.graph.parts),
        diagnostics_(diagnostics),
        budget_(budget),
        batcher_(budget) {}

  void find() {
    for (std::uint32_t part = 0; part < parts_.size(); ++part) {
      if (!parts_[part].is_slot()) add_module(part);
    }
    auto [units, places] = std::move(batcher_).finish(plan_.architectures);
    plan_.units = std::move(units);
    const auto open_slots = std::ranges::count(manifest_.slots, true, &PartSpec::open);
    for (UnitSpec& unit : plan_.units) {
      unit.shared_sources = manifest_.sources;
      unit.beside_callers = open_slots > (unit.open ? 1 : 0) && unit.is_linked_with_others();
    }
    for (const auto& [key, cells] : cells_) {
      std::vector<Place>& grid = plan_.grids[key];
      for (const Cell& cell : cells) {
        grid.push_back(cell.variant == unset ? Place() : places[cell.variant]);
      }
    }
  }

 private:
  struct Cell {
    std::uint32_t variant = unset;
    /// A position in `use_lists_`.
    std::uint32_t uses = 0;
  };

  /// What the slots below one variant of a module inherit from it.
  struct Link {
    std::uint32_t module = 0;
    std::uint32_t architecture = 0;
    std::uint32_t flavor = 0;
    Options inherited;
    std::vector<const Condition*> exclusions;
  };

  void add_module(std::uint32_t position) {
    const Part& part = parts_[position];
    budget_.blame(part.first().name.at);
    plan_.impossible[position] = sub_axis_exclusions(axes_, part.reached_axes, budget_);
    needs_ptx_ = needs_ptx(part);
    std::vector<std::uint32_t> built;
    for (const PartSpec* kernel : part.members) {
      std::vector<std::uint32_t> own;
      for (std::uint32_t i = 0; i < plan_.architectures.size(); ++i) {
        if (matches_any(kernel->architectures, plan_.architectures[i])) own.push_back(i);
      }
      if (own.empty()) {
        diagnostics_.error(kernel->architectures_at,
                           concat(kernel->title(), " is left with no architecture: the package is ",
                                  "built for ", list_architectures(plan_.architectures)));
      } else if (kernel != part.members[0] && own != built) {
        diagnostics_.error(kernel->module->at, concat("the kernels of module '", part.name,
                                                      "' must agree on `architectures`"));
      }
      built = own;
    }
    const size_t before = plan_.witnesses.size();
    for (const std::uint32_t architecture : built) add_module_for(position, architecture);
    if (!built.empty() && plan_.witnesses.size() == before) {
      diagnostics_.error(part.first().name.at,
                         part.first().title() + " excludes every combination");
    }
  }

  /// Beside other code, nvJitLink compiles all that a unit of IR holds. So where a link may have
  /// such code, every part of it is also built as PTX.
  [[nodiscard]] bool needs_ptx(const Part& part) const {
    std::vector<const PartSpec*> specs = part.members;
    for (const std::uint32_t slot : part.reached_slots) specs.push_back(&parts_[slot].first());
    return manifest_.options.debug == true || std::ranges::any_of(specs, [](const PartSpec* spec) {
             return std::ranges::any_of(definitions_of(*spec),
                                        [](const Definition* each) { return may_lack_ir(*each); });
           });
  }

  void add_module_for(std::uint32_t position, std::uint32_t architecture) {
    const Part& part = parts_[position];
    const Architecture target = plan_.architectures[architecture];
    Values values(axes_.all().size(), unset);
    for (const std::uint32_t axis : part.axes) values[axis] = 0;
    visited_.clear();
    do {
      Link link{position, architecture, 0, {}, exclusions_for(plan_, position, values, target)};
      Cell& cell = cell_at({position, architecture, 0}, values);
      const auto offered = find_offered(axes_, values, link.exclusions, budget_);
      if (!offered) continue;
      Expansion expansion = expand_part(manifest_, part, values, target, {}, diagnostics_);
      link.inherited = inherited_from(expansion.unit.options);
      link.flavor = flavor_of(link.inherited) | (needs_ptx_ && !has_ptx() ? ptx_flavor : 0);
      expansion.unit.flavor = link.flavor;
      record(cell, part, std::move(expansion), link, *offered);
      for (const std::uint32_t slot : use_lists_[cell.uses]) visit(slot, values, link);
    } while (axes_.advance(part.axes, values));
  }

  [[nodiscard]] bool has_ptx() const {
    return std::ranges::find(plan_.forms, Form::ptx) != plan_.forms.end();
  }

  Cell& cell_at(GridKey key, const Values& values) {
    const AxisSet& axes = parts_[key.part].axes;
    std::vector<Cell>& cells = cells_[key];
    if (cells.empty()) {
      budget_.spend(axes_.combinations(axes));
      cells.resize(axes_.combinations(axes));
    }
    return cells[axes_.offset(axes, values)];
  }

  void record(Cell& cell, const Part& part, Expansion expansion, const Link& link, Values offered) {
    expansion.unit.forms = plan_.forms;
    if ((link.flavor & ptx_flavor) != 0) expansion.unit.forms.push_back(Form::ptx);
    expansion.variant.label = axes_.describe(part.axes, offered);
    for (const Text& file : expansion.link) {
      expansion.variant.links.push_back(batcher_.add_link(expansion.unit, file, link.architecture));
    }
    std::vector<std::uint32_t> uses;
    uses.reserve(expansion.variant.uses.size());
    for (const std::string& name : expansion.variant.uses)
      uses.push_back(plan_.graph.slots.at(name));
    const auto [list, new_list] = use_list_numbers_.emplace(uses, use_lists_.size());
    if (new_list) use_lists_.push_back(uses);
    cell.uses = list->second;

    const auto [variant, added] = batcher_.add(std::move(expansion), link.architecture);
    cell.variant = variant;
    if (!added) return;
    budget_.spend(offered.size() / 2);
    std::ranges::replace(offered, unset, 0);
    plan_.witnesses.push_back(
        {link.module, plan_.architectures[link.architecture], std::move(offered)});
  }

  /// Whether no earlier visit had the same values for the axes that matter below this slot.
  bool first_visit(std::uint32_t slot, const Values& values, const Link& link) {
    KeyBuilder key;
    key.add(slot).add(link.flavor);
    for (const std::uint32_t axis : parts_[slot].reached_axes) key.add(values[axis]);
    for (const Condition* exclusion : link.exclusions) {
      const bool may_hold = std::ranges::all_of(*exclusion, [&](const auto& term) {
        return values[term.first] == unset || term.second.contains(values[term.first]);
      });
      if (!may_hold) continue;
      key.add(reinterpret_cast<std::uintptr_t>(exclusion));
      for (const auto& term : *exclusion) key.add(values[term.first] == unset);
    }
    budget_.spend(2 + link.exclusions.size() / 2);
    return visited_.insert(key.key()).second;
  }

  void visit(std::uint32_t position, Values values, const Link& link) {
    if (!first_visit(position, values, link)) return;
    const Part& slot = parts_[position];
    AxisSet free;
    for (const std::uint32_t axis : slot.axes) {
      if (values[axis] != unset) continue;
      free.insert(axis);
      values[axis] = 0;
    }
    do {
      const auto offered = find_offered(axes_, values, link.exclusions, budget_);
      if (!offered) continue;
      Cell& cell = cell_at({position, link.architecture, link.flavor}, values);
      if (cell.variant == unset) {
        const Architecture target = plan_.architectures[link.architecture];
        record(cell, slot,
               expand_part(manifest_, slot, values, target, link.inherited, diagnostics_), link,
               *offered);
      }
      for (const std::uint32_t used : use_lists_[cell.uses]) visit(used, values, link);
    } while (axes_.advance(free, values));
  }

  Plan& plan_;
  const Manifest& manifest_;
  const Axes& axes_;
  const std::vector<Part>& parts_;
  Diagnostics& diagnostics_;
  Budget& budget_;
  Batcher batcher_;
  bool needs_ptx_ = false;
  std::map<GridKey, std::vector<Cell>> cells_;
  /// A deque, since a list is walked while others are added.
  std::deque<std::vector<std::uint32_t>> use_lists_;
  std::map<std::vector<std::uint32_t>, std::uint32_t> use_list_numbers_;
  std::set<Key> visited_;
};

}  // namespace

std::vector<const Condition*> exclusions_for(const Plan& plan, std::uint32_t part,
                                             const Values& values, Architecture architecture) {
  std::vector<const Condition*> exclusions;
  for (const Condition& condition : plan.impossible.at(part)) exclusions.push_back(&condition);
  for (const PartSpec* kernel : plan.graph.parts[part].members) {
    const CaseSpec* const option = case_for(*kernel, values, architecture);
    const auto& list = option != nullptr && option->definition.exclude ? option->definition.exclude
                                                                       : kernel->definition.exclude;
    if (!list) continue;
    for (const Clause& clause : *list) exclusions.push_back(&clause.terms);
  }
  return exclusions;
}

void plan_variants(Plan& plan, Diagnostics& diagnostics, Budget& budget) {
  VariantFinder(plan, diagnostics, budget).find();
}

}  // namespace kernpack::compiler
