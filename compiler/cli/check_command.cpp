// check: plans a manifest, and counts what a build would make.
#include <cmath>

#include <nlohmann/json.hpp>

#include "base/system.hpp"
#include "cli/planning.hpp"
#include "cli/terminal.hpp"
#include "pipeline/build.hpp"
#include "plan/architectures.hpp"
#include "plan/requests.hpp"
#include "tools/toolkit.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

struct PartCount {
  std::set<std::uint32_t> units;
  size_t variants = 0;
};

PartCount count_part(const Plan& plan, std::uint32_t part) {
  PartCount count;
  std::set<Place> variants;
  for (auto grid = plan.grids.lower_bound({part});
       grid != plan.grids.end() && grid->first.part == part; ++grid) {
    for (const Place place : grid->second) {
      if (place.unit != none && variants.insert(place).second) count.units.insert(place.unit);
    }
  }
  count.variants = variants.size();
  return count;
}

/// A number that may pass 64 bits.
struct Count {
  long double value = 0;

  [[nodiscard]] bool is_exact() const { return value < 1e18L; }
  [[nodiscard]] nlohmann::ordered_json json() const {
    if (is_exact()) return static_cast<std::uint64_t>(value);
    return static_cast<double>(value);
  }
  [[nodiscard]] std::string text() const {
    return is_exact() ? grouped(static_cast<std::uint64_t>(value)) : json().dump();
  }
};

struct PartSummary {
  const PartSpec* spec;
  const Part* part;
  PartCount count;
  /// Of a kernel, before and after exclusions. The latter is absent if it takes too long to count.
  Count combinations = {1};
  std::optional<Count> offered = {};
};

struct Summary {
  explicit Summary(const Plan& plan) {
    const AxisSizes sizes = plan.manifest->axes.sizes();
    Budget budget;
    for (std::uint32_t position = 0; position < plan.graph.parts.size(); ++position) {
      const Part& part = plan.graph.parts[position];
      PartSummary summary{nullptr, &part, count_part(plan, position)};
      long double& all = summary.combinations.value;
      for (const std::uint32_t axis : part.reached_axes) all *= sizes[axis];
      try {
        if (!part.is_slot())
          summary.offered = {std::round(all * offered_share(sizes, plan.rules[position], budget))};
      } catch (const std::length_error&) {
        summary.offered.reset();
      }
      for (const PartSpec* spec : part.members) parts.emplace_back(summary).spec = spec;
    }
    for (const UnitSpec& unit : plan.units) {
      variants += unit.kind == UnitKind::link || !unit.slots.empty() ? 0 : unit.variants.size();
      steps += unit.architectures.size();
    }
  }

  std::vector<PartSummary> parts;
  size_t variants = 0, steps = 0;
};

nlohmann::ordered_json summary_json(const Plan& plan, const Summary& summary) {
  using Item = nlohmann::ordered_json;
  Item json = {{"package", plan.manifest->package.value},
               {"architectures", Item::array()},
               {"forms", Item::array()},
               {"kernels", Item::array()},
               {"slots", Item::array()},
               {"variants", summary.variants},
               {"units", plan.units.size()},
               {"steps", summary.steps},
               {"prelinks", plan.prelinks.size()}};
  for (const Architecture each : plan.architectures) json["architectures"].push_back(each.name());
  for (const Form each : plan.forms) json["forms"].push_back(name_of(each));
  for (const auto& [spec, part, count, combinations, offered] : summary.parts) {
    Item item = {{"name", spec->name.value},
                 {"axes", Item::array()},
                 {"variants", count.variants},
                 {"units", count.units.size()}};
    for (const std::uint32_t axis : spec->is_slot ? part->axes : part->reached_axes)
      item["axes"].push_back(plan.manifest->axes[axis].name.value);
    if (!spec->is_slot)
      item.update(
          {{"combinations", combinations.json()}, {"offered", offered ? offered->json() : Item()}});
    json[spec->is_slot ? "slots" : "kernels"].push_back(item);
  }
  return json;
}

std::string describe_combinations(const PartSummary& kernel) {
  const std::string all = concat(kernel.combinations.text(),
                                 kernel.combinations.value == 1 ? " combination" : " combinations");
  if (!kernel.offered) return "at most " + all;
  return kernel.offered->value == kernel.combinations.value
             ? all
             : concat(kernel.offered->text(), " of ", all);
}

/// A source that is not beside the manifest may still be on a build's include path.
void warn_of_missing_sources(const Plan& plan, const Arguments& arguments,
                             const std::optional<Toolkit>& toolkit, Diagnostics& diagnostics) {
  const fs::path folder = fs::absolute(arguments.file).parent_path();
  std::vector<fs::path> further = toolkit ? toolkit->include_dirs() : std::vector<fs::path>();
  further.insert(further.end(), arguments.include_dirs.begin(), arguments.include_dirs.end());
  std::set<Location> missing;
  std::set<std::string> seen;
  for (const UnitSpec& unit : plan.units) {
    std::vector<fs::path> folders = unit.source_folders(folder);
    folders.insert(folders.end(), further.begin(), further.end());
    for (const auto* sources : {&unit.shared_sources, &unit.sources}) {
      for (const Text& source : *sources) {
        const auto has_it = [&](const fs::path& each) {
          return file_status(each / source.value).has_value();
        };
        if (missing.contains(source.at) || !seen.insert(source.value).second ||
            std::ranges::any_of(folders, has_it))
          continue;
        missing.insert(source.at);
        diagnostics.warning(
            source.at,
            concat("'", source.value,
                   "' is not beside the manifest, so the build must have it on its include path"));
      }
    }
  }
}

}  // namespace

void check_command(const Arguments& arguments) {
  const auto toolkit = Toolkit::find(arguments.nvcc);
  Diagnostics diagnostics = Diagnostics::of_file(arguments.file);
  const BuildSettings build = build_settings(arguments);
  PlanSettings settings = plan_settings(arguments, toolkit ? &*toolkit : nullptr, build);
  settings.build_options = build.options;
  const Plan plan = plan_package(diagnostics, settings);
  warn_of_missing_sources(plan, arguments, toolkit, diagnostics);
  print_diagnostics(diagnostics.render());
  const Summary summary(plan);
  if (arguments.json) return print(summary_json(plan, summary).dump(2) + '\n');

  print(concat("package ", plan.manifest->package.value, ": ", counted(summary.variants, "variant"),
               " in ", counted(plan.units.size(), "unit"), ", for ",
               list_architectures(plan.architectures), " as ",
               join(plan.forms, ", ", [](Form form) { return name_of(form); }), '\n'));
  std::vector<std::vector<std::string>> rows;
  rows.reserve(summary.parts.size());
  for (const PartSummary& each : summary.parts) {
    rows.push_back({concat(each.spec->is_slot ? "slot " : "kernel ", each.spec->name.value),
                    counted(each.count.variants, "variant"),
                    counted(each.count.units.size(), "unit"),
                    each.spec->is_slot ? "" : describe_combinations(each)});
  }
  print(table(rows));
}

}  // namespace kernpack::compiler
