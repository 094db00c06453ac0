// list: what a package offers, where its bytes go, and what each route needs.
#include <map>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "link/losses.hpp"
#include "package/request.hpp"

namespace kernpack::compiler {

using namespace detail;
using Report = nlohmann::ordered_json;

namespace {

Report kernel_json(const format::Index& index, std::uint32_t position) {
  const format::Kernel& kernel = *index.kernels()->Get(position);
  Report json = {{"name", view(kernel.name())},
                 {"signature", view(kernel.signature())},
                 {"architectures", Report::array()},
                 {"axes", Report::array()},
                 {"slots", Report::array()}};
  for (const Architecture each : architectures_of(index, position))
    json["architectures"].push_back(each.name());
  for (const std::uint32_t number : *kernel.axes()) {
    const format::Axis& axis = *at(index.axes(), number);
    Report item = {{"name", view(axis.name())}, {"values", strings_of(axis.values())}};
    for (const format::Setting* setting : *kernel.defaults()) {
      if (setting->axis() == number) item["default"] = view(at(axis.values(), setting->value()));
    }
    json["axes"].push_back(item);
  }
  for (const std::uint32_t number : *at(index.parts(), kernel.part())->uses()) {
    const format::Part& slot = *at(index.parts(), number);
    json["slots"].push_back({{"name", view(slot.name())}, {"open", slot.open()}});
  }
  return json;
}

/// One row for each owner, architecture and form.
Report images_json(const PackageFile& file) {
  const format::Index& index = file.index();
  const auto title = [](const format::Part& part) {
    return concat(part.slot() ? "slot " : "kernel ", view(part.name()));
  };
  std::map<std::uint32_t, std::string> owners;
  for (const format::Part* part : *index.parts()) {
    for (const format::Grid* grid : *part->grids()) {
      for (const format::Cell* cell : *grid->cells()) {
        if (!owners.contains(cell->unit())) owners[cell->unit()] = title(*part);
      }
    }
  }
  std::map<std::tuple<std::string, int, std::string, std::string>, std::pair<size_t, std::uint64_t>>
      totals;
  const auto add = [&](const std::string& owner, Architecture architecture, std::string_view form,
                       std::uint64_t size) {
    auto& [count, bytes] =
        totals[{owner, architecture.number, architecture.name(), std::string(form)}];
    ++count;
    bytes += size;
  };
  for (std::uint32_t unit = 0; unit < index.units()->size(); ++unit) {
    const format::Unit& entry = *index.units()->Get(unit);
    const std::string owner =
        owners.contains(unit) ? owners[unit] : concat("link ", view(entry.name()));
    for (const Section& section : sections_of(entry)) {
      const format::Details& details = file.section(unit, section.architecture).details();
      // A group's bytes are counted with its first image.
      for (std::uint32_t i = 0; i < image_count(details); ++i) {
        const Image image = image_at(details, i);
        add(owner, section.architecture, name_of(image.form),
            image.start == 0 ? image.block.size : 0);
      }
    }
  }
  for (std::uint32_t i = 0; i < prelink_count(index); ++i) {
    const Prelink prelink = prelink_at(index, i);
    add(title(*at(index.parts(), prelink.part)), prelink.target, "prelinked", prelink.image.size);
  }
  Report rows = Report::array();
  for (const auto& [key, total] : totals) {
    rows.push_back({{"owner", std::get<0>(key)},
                    {"architecture", std::get<2>(key)},
                    {"form", std::get<3>(key)},
                    {"count", total.first},
                    {"bytes", total.second}});
  }
  return rows;
}

Report routes_json(const PackageFile& file) {
  std::set<Form> forms;
  for (std::uint32_t unit = 0; unit < file.index().units()->size(); ++unit) {
    for (const Section& section : sections_of(*file.index().units()->Get(unit))) {
      const format::Details& details = file.section(unit, section.architecture).details();
      for (std::uint32_t i = 0; i < image_count(details); ++i)
        forms.insert(image_at(details, i).form);
    }
  }
  Report routes = Report::array();
  for (const auto& [route, form] : {std::pair(Route::prelinked, Form::cubin),
                                    {Route::lto, Form::lto},
                                    {Route::nvjitlink, Form::cubin},
                                    {Route::nvjitlink, Form::ptx},
                                    {Route::driver, Form::cubin},
                                    {Route::driver, Form::ptx}}) {
    if (route == Route::prelinked ? prelink_count(file.index()) == 0 : !forms.contains(form))
      continue;
    const auto [driver, linker] = requirements_of(route, file.toolkit());
    routes.push_back({{"route", describe_route(route, form)},
                      {"driver", driver.name()},
                      {"nvjitlink", linker ? Report(linker->name()) : Report()}});
  }
  return routes;
}

void print_kernel(const Report& kernel) {
  const auto strings = [](const Report& list) {
    return join(list.get<std::vector<std::string>>());
  };
  print(concat("\nkernel ", kernel["name"].get<std::string>(), ", for ",
               strings(kernel["architectures"]), '\n'));
  std::vector<std::vector<std::string>> rows;
  if (!kernel["signature"].get<std::string>().empty())
    rows.push_back({"signature", kernel["signature"]});
  for (const Report& axis : kernel["axes"]) {
    const std::string fallback = axis.contains("default")
                                     ? concat(" (default ", axis["default"].get<std::string>(), ')')
                                     : "";
    rows.push_back({axis["name"], strings(axis["values"]) + fallback});
  }
  const auto slot_text = [](const Report& slot) {
    return slot["name"].get<std::string>() + (slot["open"].get<bool>() ? " (open)" : "");
  };
  if (!kernel["slots"].empty()) rows.push_back({"slots", join(kernel["slots"], ", ", slot_text)});
  print(table(rows));
}

}  // namespace

void list_command(const Arguments& arguments) {
  const PackageFile file(arguments.file);
  Report json = {{"package", file.name()},           {"format_version", file.header().version},
                 {"toolkit", file.toolkit().name()}, {"bytes", file.header().file_size},
                 {"kernels", Report::array()},       {"images", images_json(file)}};
  for (std::uint32_t kernel = 0; kernel < file.index().kernels()->size(); ++kernel) {
    json["kernels"].push_back(kernel_json(file.index(), kernel));
  }
  json["routes"] = routes_json(file);
  if (arguments.json)
    return print(json.dump(2, ' ', false, Report::error_handler_t::replace) + '\n');

  print(concat("package ", file.name(), ": ", counted(file.header().file_size, "byte"),
               ", built with CUDA ", file.toolkit().name(), ", format version ",
               file.header().version, '\n'));
  for (const Report& kernel : json["kernels"]) print_kernel(kernel);
  std::vector<std::vector<std::string>> rows = {
      {"code of", "architecture", "form", "images", "bytes"}};
  std::uint64_t rest = file.header().file_size;
  for (const Report& row : json["images"]) {
    rows.push_back({row["owner"], "sm_" + row["architecture"].get<std::string>(), row["form"],
                    grouped(row["count"]), grouped(row["bytes"])});
    rest -= row["bytes"].get<std::uint64_t>();
  }
  rows.push_back({"tables", "", "", "", grouped(rest)});
  print('\n' + table(rows, ""));
  rows = {{"route", "oldest driver", "oldest nvJitLink"}};
  for (const Report& route : json["routes"]) {
    rows.push_back({route["route"], "for CUDA " + route["driver"].get<std::string>(),
                    route["nvjitlink"].is_null() ? "none" : route["nvjitlink"].get<std::string>()});
  }
  print('\n' + table(rows, ""));
}

}  // namespace kernpack::compiler
