// list: what a package offers, where its bytes go, and what each route needs.
#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "call/tuning_lines.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "link/losses.hpp"
#include "link/offer.hpp"
#include "pack/coverage.hpp"
#include "pack/images.hpp"
#include "package/request.hpp"

namespace kernpack::compiler {

using namespace detail;
using Report = nlohmann::ordered_json;

namespace {

Report kernel_json(const format::Index& index, std::uint32_t position) {
  const format::Kernel& kernel = *index.kernels()->Get(position);
  Report json = {{"name", view(kernel.name())},      {"signature", view(kernel.signature())},
                 {"architectures", Report::array()}, {"axes", Report::array()},
                 {"slots", Report::array()},         {"tables", Report::array()}};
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
  for (TuningLines line(view(kernel.tuning()), "the package"); line.next();) {
    if (line.fields.size() < 7) line.refuse("its table is incomplete");
    json["tables"].push_back(
        {{"call", line.fields[0]}, {"device", line.fields[1]}, {"note", line.fields[5]}});
  }
  return json;
}

std::string title_of(const format::Part& part) {
  return concat(part.slot() ? "slot " : "kernel ", view(part.name()));
}

/// For each unit, the kernels or the slot whose variants it holds.
std::vector<std::string> owners_of_units(const format::Index& index) {
  std::vector<std::set<std::uint32_t>> parts(index.units()->size());
  for (std::uint32_t part = 0; part < index.parts()->size(); ++part) {
    for (const format::Grid* grid : *index.parts()->Get(part)->grids()) {
      for (const format::Cell* cell : *grid->cells()) {
        if (cell->unit() < parts.size()) parts[cell->unit()].insert(part);
      }
    }
  }
  std::vector<std::string> owners;
  for (const std::set<std::uint32_t>& each : parts) {
    std::string owner = each.empty()
                            ? concat("link ", view(index.units()->Get(owners.size())->name()))
                            : title_of(*index.parts()->Get(*each.begin()));
    if (each.size() > 1) owner += concat(" and ", counted(each.size() - 1, "other"));
    owners.push_back(owner);
  }
  return owners;
}

/// A group's bytes are shared out by the sizes of its runs, each to the first image that has it.
double stored_size(const format::Index& index, const Image& image,
                   std::set<std::pair<std::uint32_t, std::uint32_t>>& counted_runs) {
  auto size = static_cast<double>(image.block.size);
  for (const format::Run* run : items(image.runs)) {
    if (!counted_runs.emplace(run->group(), run->start()).second) continue;
    const format::Group& group = *at(index.groups(), run->group());
    size +=
        run->size() * (group.unpacked_size() == 0 ? 1 : 1.0 * group.size() / group.unpacked_size());
  }
  return size;
}

/// One row for each owner, architecture and form.
Report images_json(const format::Index& index, const std::vector<StoredImage>& images) {
  const std::vector<std::string> owners = owners_of_units(index);
  std::map<std::tuple<std::string, int, std::string, std::string>, std::pair<size_t, double>>
      totals;
  std::set<std::pair<std::uint32_t, std::uint32_t>> counted_runs;
  for (const StoredImage& each : images) {
    const bool prelinked = each.section == nullptr;
    auto& [count, bytes] =
        totals[{prelinked ? title_of(*at(index.parts(), each.owner)) : owners[each.owner],
                each.architecture.number, each.architecture.name(),
                std::string(prelinked ? "prelinked" : name_of(each.image.form))}];
    ++count;
    bytes += stored_size(index, each.image, counted_runs);
  }
  Report rows = Report::array();
  for (const auto& [key, total] : totals) {
    rows.push_back({{"owner", std::get<0>(key)},
                    {"architecture", std::get<2>(key)},
                    {"form", std::get<3>(key)},
                    {"count", total.first},
                    {"bytes", static_cast<std::uint64_t>(total.second)}});
  }
  return rows;
}

/// What the machine code that came finished runs on. Triton brings an assembler of its own.
Report machine_code_json(const PackageFile& file, const std::vector<StoredImage>& images) {
  const std::vector<std::string> owners = owners_of_units(file.index());
  std::map<const LoadedSection*, std::uint32_t> units;
  for (const StoredImage& each : images) {
    if (each.section != nullptr) units.emplace(each.section, each.owner);
  }
  std::set<std::tuple<std::string, int, Architecture::Kind, CudaVersion>> kinds;
  for (const auto& [section, unit] : units) {
    for (const format::Variant* variant : *section->details().variants()) {
      for (const format::Piece* piece : items(variant->pieces())) {
        if (!piece->finished() || piece->cubin_architecture() == nullptr) continue;
        const Architecture code = architecture_of(*piece->cubin_architecture());
        kinds.emplace(owners[unit], code.number, code.kind,
                      CudaVersion::from_number(piece->cubin_toolkit()));
      }
    }
  }
  Report rows = Report::array();
  for (const auto& [owner, number, kind, toolkit] : kinds) {
    const Architecture code{number, kind};
    std::vector<std::string> devices;
    for (const Capability device : known_devices(std::max(toolkit, file.toolkit()))) {
      if (code.runs_on(device)) devices.push_back(device.name());
    }
    rows.push_back({{"owner", owner},
                    {"architecture", code.name()},
                    {"devices", devices},
                    {"toolkit", toolkit.name()},
                    {"driver", requirements_of(Route::prelinked, toolkit).driver.name()}});
  }
  return rows;
}

/// The routes that some kernel could link by, on a machine that has all that they need.
std::set<std::pair<Route, Form>> open_routes(const PackageFile& file) {
  std::set<std::pair<Route, Form>> open;
  for (const Recipe& recipe : covering_recipes(file, false)) {
    const Machine machine{.device = recipe.architecture.capability(),
                          .driver = CudaVersion{99, 0},
                          .nvjitlink = NvidiaLibrary{.version = file.toolkit()}};
    for (const Attempt& each : linking_routes(offer_of(file, recipe, machine.device), machine)) {
      if (!each.obstacle) open.emplace(each.route, each.form);
    }
  }
  return open;
}

Report routes_json(const PackageFile& file, const std::vector<StoredImage>& images) {
  std::set<Form> forms;
  std::set<const LoadedSection*> sections;
  for (const StoredImage& each : images) {
    if (each.section == nullptr) continue;
    forms.insert(each.image.form);
    sections.insert(each.section);
  }
  std::set<Route> native;
  for (const LoadedSection* section : sections) {
    for (const format::Variant* variant : *section->details().variants()) {
      for (const format::Piece* piece : items(variant->pieces())) {
        if (piece->native_cubin() >= 0) native.insert(Route::prelinked);
        if (piece->native_ptx() >= 0) native.insert(Route::driver);
      }
    }
  }
  const auto open = open_routes(file);
  Report routes = Report::array();
  for (const auto& [route, form] : {std::pair(Route::prelinked, Form::native),
                                    {Route::prelinked, Form::cubin},
                                    {Route::driver, Form::native},
                                    {Route::lto, Form::lto},
                                    {Route::nvjitlink, Form::cubin},
                                    {Route::nvjitlink, Form::ptx},
                                    {Route::driver, Form::cubin},
                                    {Route::driver, Form::ptx}}) {
    const bool present = form == Form::native ? native.contains(route)
                         : route == Route::prelinked
                             ? prelink_count(file.index()) > 0
                             : forms.contains(form) && open.contains({route, form});
    if (!present) continue;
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
  std::set<std::string> devices;
  for (const Report& each : kernel["tables"]) devices.insert(each["device"]);
  if (!devices.empty()) rows.push_back({"tuned for", join(devices)});
  print(table(rows));
}

}  // namespace

void list_command(const Arguments& arguments) {
  const PackageFile file(arguments.file);
  const std::vector<StoredImage> images = images_of(file);
  Report json = {{"package", file.name()},           {"format_version", file.header().version},
                 {"toolkit", file.toolkit().name()}, {"bytes", file.header().file_size},
                 {"kernels", Report::array()},       {"images", images_json(file.index(), images)}};
  for (std::uint32_t kernel = 0; kernel < file.index().kernels()->size(); ++kernel) {
    json["kernels"].push_back(kernel_json(file.index(), kernel));
  }
  json["machine_code"] = machine_code_json(file, images);
  json["routes"] = routes_json(file, images);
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
  rows = {{"finished code of", "for", "runs only on", "assembled by", "oldest driver"}};
  for (const Report& row : json["machine_code"]) {
    rows.push_back({row["owner"], "sm_" + row["architecture"].get<std::string>(),
                    join(row["devices"].get<std::vector<std::string>>()),
                    "CUDA " + row["toolkit"].get<std::string>(),
                    "for CUDA " + row["driver"].get<std::string>()});
  }
  if (rows.size() > 1) print('\n' + table(rows, ""));
  rows = {{"route", "oldest driver", "oldest nvJitLink"}};
  for (const Report& route : json["routes"]) {
    rows.push_back({route["route"], "for CUDA " + route["driver"].get<std::string>(),
                    route["nvjitlink"].is_null() ? "none" : route["nvjitlink"].get<std::string>()});
  }
  if (rows.size() > 1) print('\n' + table(rows, ""));
}

}  // namespace kernpack::compiler
