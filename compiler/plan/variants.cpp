#include "plan/variants.hpp"

#include <algorithm>

#include "plan/architectures.hpp"
#include "plan/walk.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// Two bits for each switch that a slot may inherit, and one for each form.
std::uint32_t flavor_of(const Options& inherited, const std::vector<Form>& forms) {
  constexpr unsigned first_form_bit = 28;
  std::uint32_t bits = 0;
  for_each_option([&]<class T>(const Option<T>& option) {
    if constexpr (std::is_same_v<T, Switch>) {
      const Switch& value = inherited.*option.field;
      bits = bits << 2U | (value ? 2U + static_cast<unsigned>(*value) : 0U);
    }
  });
  for (const Form form : forms) bits |= 1U << (first_form_bit + static_cast<unsigned>(form));
  return bits;
}

/// Whether a definition may bring code that LTO cannot take into a link.
bool may_lack_ir(const Definition& definition) {
  const auto not_ir = [](const Text& file) {
    const auto kind = language_of(file.value);
    return !kind || (kind == Language::ready_made && !file.value.ends_with(".ltoir"));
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
        batcher_(budget),
        sizes_(axes_.sizes()) {
    for (const Part& part : parts_) part_axes_.push_back({part.axes, part.reached_axes});
  }

  void find() {
    for (std::uint32_t part = 0; part < parts_.size(); ++part) {
      if (!parts_[part].is_slot()) add_module(part);
    }
    auto [units, places] = std::move(batcher_).finish(plan_.architectures);
    plan_.units = std::move(units);
    const auto open_slots = std::ranges::count(manifest_.slots, true, &PartSpec::open);
    for (UnitSpec& unit : plan_.units) {
      unit.shared_sources = manifest_.sources;
      unit.namespaces = manifest_.namespaces;
      unit.beside_callers = open_slots > (unit.open ? 1 : 0) && unit.is_linked_with_others();
    }
    for (const auto& [key, cells] : cells_) {
      std::vector<Place>& grid = plan_.grids[key];
      for (const Cell& cell : cells) {
        grid.push_back(cell.variant == none ? Place() : places[cell.variant]);
      }
    }
    for (const Part& part : parts_) {
      if (!part.is_slot() && !part.reached_slots.empty()) mark_shared_sources(part);
    }
  }

 private:
  struct Cell {
    std::uint32_t variant = none;
    /// A position in `use_lists_`.
    std::uint32_t uses = 0;
  };

  /// The module's variant that is being visited, and what the slots below it inherit.
  struct Caller {
    std::uint32_t module = 0;
    std::uint32_t architecture = 0;
    bool needs_ptx = false;
    std::string company;
    std::uint32_t flavor = 0;
    Options inherited = {};
    /// Those that can be linked.
    std::vector<Form> forms = {};
  };

  [[nodiscard]] std::set<std::uint32_t> units_of(std::uint32_t part) const {
    std::set<std::uint32_t> units;
    for (auto grid = plan_.grids.lower_bound({part});
         grid != plan_.grids.end() && grid->first.part == part; ++grid) {
      for (const Place place : grid->second) units.insert(place.unit);
    }
    units.erase(none);
    return units;
  }

  /// Every slot yields what it has from a source of its kernel's, or of another slot's.
  void mark_shared_sources(const Part& module) {
    std::set<std::uint32_t> parts = module.reached_slots;
    parts.insert(&module - parts_.data());
    std::map<std::string, std::map<std::uint32_t, std::vector<std::uint32_t>>> users;
    for (const std::uint32_t part : parts) {
      const auto [known, added] = units_of_parts_.try_emplace(part);
      if (added) known->second = units_of(part);
      for (const std::uint32_t unit : known->second) {
        for (const Text& source : plan_.units[unit].sources) {
          if (language_of(source.value) == Language::cuda)
            users[normal_path(source)][part].push_back(unit);
        }
      }
    }
    for (const auto& [source, by_part] : users) {
      for (const auto& [part, units] : by_part) {
        for (const std::uint32_t unit : units)
          plan_.units[unit].shares_a_source |= by_part.size() > 1 && parts_[part].is_slot();
      }
    }
  }

  void add_module(std::uint32_t position) {
    const Part& part = parts_[position];
    const Rules& rules = plan_.rules[position];
    budget_.blame(part.first().name.at);
    const size_t before = plan_.witnesses.size();
    Caller caller{.module = position, .needs_ptx = needs_ptx(part), .company = company_of(part)};
    const Walk walk{
        sizes_, part_axes_, rules, budget_,
        [&](std::uint32_t each, const Values& offered) { return visit(each, offered, caller); }};
    for (const Architecture architecture : plan_.architectures) {
      if (std::ranges::count(rules.architectures, architecture) > 0) {
        // A kernel counts as built for an architecture even if it offers nothing there.
        cells_of({position, caller.architecture, 0});
        walk.run(position, architecture);
      }
      ++caller.architecture;
    }
    if (!rules.architectures.empty() && plan_.witnesses.size() == before) {
      diagnostics_.error(part.first().name.at,
                         part.first().title() + " excludes every combination");
    }
  }

  Walk::Variant visit(std::uint32_t position, const Values& offered, Caller& caller) {
    const Part& part = parts_[position];
    const GridKey grid{position, caller.architecture, part.is_slot() ? caller.flavor : 0};
    Cell& cell = cells_of(grid)[axes_.offset(part.axes, offered)];
    if (cell.variant == none) {
      Expansion expansion =
          expand_part(manifest_, part, plan_.rules[position], offered,
                      plan_.architectures[caller.architecture], caller.inherited, diagnostics_);
      if (part.is_slot()) {
        expansion.unit.forms = caller.forms;
      } else {
        become_caller(expansion, caller);
      }
      record(cell, part, std::move(expansion), caller, offered);
    }
    return {use_lists_[cell.uses], caller.flavor};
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

  /// The checks of a link take a unit as a whole, so modules share one only if they link alike. One
  /// that states a size has units of its own.
  [[nodiscard]] std::string company_of(const Part& part) const {
    std::set<std::string> names;
    for (const std::uint32_t slot : part.reached_slots) names.insert(parts_[slot].name);
    for (const PartSpec* kernel : part.members) {
      for (const Definition* definition : definitions_of(*kernel)) {
        if (definition->unit_size) return "only " + part.name;
        for (const Text& file : definition->link.value_or(std::vector<Text>()))
          names.insert(file.value);
      }
    }
    return join(names, "\n");
  }

  void become_caller(Expansion& module, Caller& caller) const {
    std::set<Form> forms = module.forms;
    if (module.has_package_forms) forms.insert(plan_.forms.begin(), plan_.forms.end());
    const bool native = forms.erase(Form::native) > 0;
    if (caller.needs_ptx && !forms.empty()) forms.insert(Form::ptx);
    caller.forms.assign(forms.begin(), forms.end());
    caller.inherited = inherited_from(module.unit.options);
    caller.flavor = flavor_of(caller.inherited, caller.forms);
    module.unit.flavor = caller.flavor;
    module.unit.company = caller.company;
    module.unit.forms = caller.forms;
    if (module.is_triton()) {
      module.unit.company += "\ntriton";
      module.unit.forms = {Form::cubin};
      return;
    }
    const auto is_cpp = [](const Text& source) {
      return language_of(source.value) == Language::cuda;
    };
    const bool stands_alone =
        module.variant.uses.empty() && module.link.empty() &&
        (module.unit.foreign || std::ranges::all_of(module.unit.sources, is_cpp));
    if (native && stands_alone) module.unit.forms.push_back(Form::native);
    module.variant.native_prelinks = native && !stands_alone;
  }

  std::vector<Cell>& cells_of(GridKey key) {
    std::vector<Cell>& cells = cells_[key];
    if (cells.empty()) {
      const std::uint64_t count = axes_.combinations(parts_[key.part].axes);
      budget_.spend(count);
      cells.resize(count);
    }
    return cells;
  }

  void record(Cell& cell, const Part& part, Expansion expansion, const Caller& caller,
              Values offered) {
    expansion.variant.label = axes_.describe(part.axes, offered);
    for (const Text& file : expansion.link) {
      expansion.variant.links.push_back(
          batcher_.add_link(expansion.unit, file, caller.architecture));
    }
    std::vector<std::uint32_t> uses;
    uses.reserve(expansion.variant.uses.size());
    for (const std::string& name : expansion.variant.uses)
      uses.push_back(plan_.graph.slots.at(name));
    const auto [list, new_list] = use_list_numbers_.emplace(uses, use_lists_.size());
    if (new_list) use_lists_.push_back(uses);
    cell.uses = list->second;

    std::vector<std::uint32_t> values;
    values.reserve(part.axes.size());
    for (const std::uint32_t axis : part.axes) values.push_back(offered[axis]);
    const auto [variant, added] =
        batcher_.add(std::move(expansion), caller.architecture, std::move(values));
    cell.variant = variant;
    if (!added) return;
    budget_.spend(offered.size() / 2);
    std::ranges::replace(offered, none, 0);
    plan_.witnesses.push_back(
        {caller.module, plan_.architectures[caller.architecture], std::move(offered)});
  }

  Plan& plan_;
  const Manifest& manifest_;
  const Axes& axes_;
  const std::vector<Part>& parts_;
  Diagnostics& diagnostics_;
  Budget& budget_;
  Batcher batcher_;
  AxisSizes sizes_;
  std::vector<PartAxes> part_axes_;
  std::map<GridKey, std::vector<Cell>> cells_;
  std::map<std::uint32_t, std::set<std::uint32_t>> units_of_parts_;
  std::vector<std::vector<std::uint32_t>> use_lists_;
  std::map<std::vector<std::uint32_t>, std::uint32_t> use_list_numbers_;
};

}  // namespace

void plan_variants(Plan& plan, Diagnostics& diagnostics, Budget& budget) {
  VariantFinder(plan, diagnostics, budget).find();
}

}  // namespace kernpack::compiler
