#include "cli/compare_report.hpp"

#include <cmath>

#include "cli/terminal.hpp"
#include "pack/coverage.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

Report measured_json(const Measured& each) {
  return {{"registers", each.code.registers},
          {"spills", each.code.spills},
          {"instructions", each.code.instructions},
          {"bytes", each.code.bytes},
          {"seconds", to_hundredths(each.seconds)}};
}

Report comparison_json(const format::Index& index, const Comparison& each) {
  Report json = {{"values", Report::object()}};
  for (const auto& [axis, value] : named_values(index, each.kernel, each.values))
    json["values"][axis] = value;
  if (!each.obstacle.empty()) {
    json["skipped"] = each.obstacle;
    return json;
  }
  json.update({{"architecture", each.architecture.name()},
               {"route", each.route},
               {"kernpack", measured_json(each.chosen)},
               {"nvcc", measured_json(each.plain)},
               {"same_code", each.chosen.code.digest == each.plain.code.digest},
               {"excess_percent", to_hundredths(each.excess())}});
  return json;
}

/// What plain nvcc would take for the whole kernel, with one run for each combination and
/// architecture.
Report estimate_json(const Plan& plan, const std::vector<Comparison>& comparisons) {
  double seconds = 0;
  double bytes = 0;
  double count = 0;
  for (const Comparison& each : comparisons) {
    seconds += each.plain.seconds;
    bytes += static_cast<double>(each.plain_stored_bytes);
    count += each.obstacle.empty() ? 1 : 0;
  }
  if (count == 0) return {};
  const std::uint32_t part = plan.place_of(plan.manifest->kernels[comparisons[0].kernel]).first;
  const AxisSizes sizes = plan.manifest->axes.sizes();
  Budget unlimited(UINT64_MAX);
  auto runs = static_cast<double>(offered_share(sizes, plan.rules[part], unlimited) *
                                  plan.rules[part].architectures.size());
  for (const std::uint32_t axis : plan.graph.parts[part].reached_axes) runs *= sizes[axis];
  return {{"runs", std::round(runs)},
          {"seconds", to_hundredths(seconds / count * runs)},
          {"bytes", std::round(bytes / count * runs)}};
}

std::string whole_number(const Report& number) {
  return number.get<double>() < 1e18 ? grouped(number.get<std::uint64_t>()) : number.dump();
}

std::string verdict_of(const Report& combination) {
  const double excess = combination["excess_percent"];
  if (combination["same_code"].get<bool>()) return "the same code";
  if (std::isinf(excess)) return "spills";
  return excess > 0 ? concat('+', combination["excess_percent"].dump(), '%') : "no worse";
}

std::string values_line(const Report& combination) {
  std::string line;
  for (const auto& [axis, value] : combination["values"].items())
    line += concat(' ', axis, '=', value.get<std::string>());
  return line.empty() ? "" : concat(' ', line, '\n');
}

}  // namespace

double to_hundredths(double number) { return std::round(number * 100) / 100; }

Report comparisons_json(const Plan& plan, const format::Index& index,
                        const std::vector<Comparison>& comparisons, double tolerance) {
  const Advice advice = advise(comparisons, tolerance);
  Report json = {{"name", plan.manifest->kernels[comparisons[0].kernel].name.value},
                 {"combinations", Report::array()},
                 {"nvcc_estimate", estimate_json(plan, comparisons)},
                 {"better_forms", Report::array()},
                 {"advice", advice.text}};
  for (const Comparison& each : comparisons)
    json["combinations"].push_back(comparison_json(index, each));
  for (const Form form : advice.forms) json["better_forms"].push_back(name_of(form));
  return json;
}

void print_comparisons(const Report& kernel) {
  std::vector<std::vector<std::string>> rows = {
      {"", "", "registers", "spills", "instructions", "bytes", "seconds", ""}};
  const auto add = [&](const std::string& from, const Report& code, const std::string& verdict) {
    rows.push_back({"", from, grouped(code["registers"]), grouped(code["spills"]),
                    grouped(code["instructions"]), grouped(code["bytes"]), code["seconds"].dump(),
                    verdict});
  };
  for (const Report& each : kernel["combinations"]) {
    if (each.contains("skipped")) continue;
    add("plain nvcc", each["nvcc"], "");
    add(each["route"], each["kernpack"], verdict_of(each));
  }
  // The values have lines of their own, since they can be wider than all the columns.
  const std::string columns = table(rows);
  const std::vector<std::string_view> lines = split(columns, '\n');
  print(concat("\nkernel ", kernel["name"].get<std::string>(), '\n'));
  if (rows.size() > 1) print(concat(lines[0], '\n'));
  size_t next = 1;
  for (const Report& each : kernel["combinations"]) {
    print(values_line(each));
    if (each.contains("skipped")) {
      print(concat("    not compared, since ", each["skipped"].get<std::string>(), '\n'));
      continue;
    }
    print(concat(lines[next], '\n', lines[next + 1], '\n'));
    next += 2;
  }
  const Report& all = kernel["nvcc_estimate"];
  if (all.is_null()) return;
  print(concat("  Plain nvcc would take about ", all["seconds"].dump(), " s and ",
               whole_number(all["bytes"]), " bytes, in ", whole_number(all["runs"]),
               all["runs"] == 1 ? " run" : " runs", ".\n  ", kernel["advice"].get<std::string>(),
               '\n'));
}

}  // namespace kernpack::compiler
