// check: plans a manifest, and counts what a build would make.
#include <nlohmann/json.hpp>

#include "base/system.hpp"
#include "cli/planning.hpp"
#include "cli/terminal.hpp"
#include "pipeline/build.hpp"
#include "plan/architectures.hpp"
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
  for (auto grid = plan.grids.lower_bound({part});
       grid != plan.grids.end() && grid->first.part == part; ++grid) {
    for (const Place place : grid->second) {
      if (place.unit != unset && count.units.insert(place.unit).second) {
        count.variants += plan.units[place.unit].variants.size();
      }
    }
  }
  return count;
}

/// Before exclusions. As a double, since the product may pass 64 bits.
double combinations_of(const Plan& plan, const Part& part) {
  double product = 1;
  for (const std::uint32_t axis : part.reached_axes)
    product *= static_cast<double>(plan.manifest->axes[axis].values.size());
  return product;
}

bool offers_fewer(const Plan& plan, const std::string& name) {
  const auto named = [&](const PartSpec& each) { return each.name.value == name; };
  const std::uint32_t part =
      plan.place_of(*std::ranges::find_if(plan.manifest->kernels, named)).first;
  for (const PartSpec* member : plan.graph.parts[part].members) {
    for (const Definition* definition : definitions_of(*member)) {
      if (definition->exclude) return true;
    }
  }
  return !plan.impossible.at(part).empty();
}

nlohmann::ordered_json summary_of(const Plan& plan) {
  using Json = nlohmann::ordered_json;
  Json summary = {{"package", plan.manifest->package.value},
                  {"architectures", Json::array()},
                  {"forms", Json::array()},
                  {"kernels", Json::array()},
                  {"slots", Json::array()}};
  for (const Architecture each : plan.architectures)
    summary["architectures"].push_back(each.name());
  for (const Form each : plan.forms) summary["forms"].push_back(name_of(each));
  for (std::uint32_t position = 0; position < plan.graph.parts.size(); ++position) {
    const Part& part = plan.graph.parts[position];
    const PartCount count = count_part(plan, position);
    for (const PartSpec* spec : part.members) {
      Json item = {{"name", spec->name.value},
                   {"axes", Json::array()},
                   {"variants", count.variants},
                   {"units", count.units.size()}};
      for (const std::uint32_t axis : part.is_slot() ? part.axes : part.reached_axes) {
        item["axes"].push_back(plan.manifest->axes[axis].name.value);
      }
      const double combinations = combinations_of(plan, part);
      if (!part.is_slot())
        item["combinations"] = combinations < 1e18 ? Json(static_cast<std::uint64_t>(combinations))
                                                   : Json(combinations);
      summary[part.is_slot() ? "slots" : "kernels"].push_back(item);
    }
  }
  size_t variants = 0;
  size_t steps = 0;
  for (const UnitSpec& unit : plan.units) {
    variants += unit.kind == UnitKind::link ? 0 : unit.variants.size();
    steps += unit.architectures.size();
  }
  summary.update({{"variants", variants},
                  {"units", plan.units.size()},
                  {"steps", steps},
                  {"prelinks", plan.prelinks.size()}});
  return summary;
}

/// A source that is not beside the manifest may still be on a build's include path.
void warn_of_missing_sources(const Plan& plan, const Arguments& arguments,
                             Diagnostics& diagnostics) {
  const fs::path folder = fs::absolute(arguments.file).parent_path();
  std::set<Location> missing;
  std::set<std::string> seen;
  for (const UnitSpec& unit : plan.units) {
    std::vector<fs::path> folders = {folder};
    for (const std::string& each : unit.options.include_dirs) folders.push_back(folder / each);
    folders.insert(folders.end(), arguments.include_dirs.begin(), arguments.include_dirs.end());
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
  PlanSettings settings = plan_settings(arguments, toolkit ? &*toolkit : nullptr);
  settings.build_options.emplace();
  const Plan plan = plan_package(diagnostics, settings);
  warn_of_missing_sources(plan, arguments, diagnostics);
  print_diagnostics(diagnostics.render());
  const auto summary = summary_of(plan);
  if (arguments.json) return print(summary.dump(2) + '\n');

  print(concat("package ", plan.manifest->package.value, ": ",
               counted(summary["variants"], "variant"), " in ", counted(plan.units.size(), "unit"),
               ", for ", list_architectures(plan.architectures), " as ",
               join(plan.forms, ", ", [](Form form) { return name_of(form); }), '\n'));
  std::vector<std::vector<std::string>> rows;
  for (const std::string kind : {"kernel", "slot"}) {
    for (const auto& part : summary[kind + 's']) {
      rows.push_back({concat(kind, ' ', part["name"].get<std::string>()),
                      counted(part["variants"], "variant"), counted(part["units"], "unit")});
      if (kind == "slot") continue;
      const auto& count = part["combinations"];
      rows.back().push_back(count.is_number_float() ? count.dump() + " combinations"
                                                    : counted(count, "combination"));
      if (offers_fewer(plan, part["name"])) rows.back().back() += ", not all offered";
    }
  }
  print(table(rows));
}

}  // namespace kernpack::compiler
