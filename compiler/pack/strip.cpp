#include "pack/strip.hpp"

#include <algorithm>
#include <set>

#include <kernpack/error.hpp>

#include "pack/coverage.hpp"
#include "pack/package_writer.hpp"
#include "pack/stripped_data.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// Positions of parts or units, each with the name of an architecture.
using Kept = std::set<std::pair<std::uint32_t, std::string>>;

void keep_part(const format::Index& index, std::uint32_t part, Architecture architecture,
               Kept& kept) {
  if (!kept.emplace(part, architecture.name()).second) return;
  for (const std::uint32_t slot : *at(index.parts(), part)->uses())
    keep_part(index, slot, architecture, kept);
}

Kept parts_kept(const PackageFile& file, const std::vector<Capability>& devices,
                std::vector<std::string>& orphans) {
  const format::Index& index = file.index();
  const AxisSizes sizes = axis_sizes(index);
  Kept kept;
  for (std::uint32_t position = 0; position < index.kernels()->size(); ++position) {
    const format::Kernel& kernel = *index.kernels()->Get(position);
    const auto [rules, query] = with_rules(file, {position, Values(sizes.size(), none)});
    bool served = false;
    for (const Capability device : devices) {
      for (const Architecture architecture : architectures_taken(sizes, rules, query, device)) {
        keep_part(index, kernel.part(), architecture, kept);
        served = true;
      }
    }
    if (!served) orphans.push_back(kernel.name()->str());
  }
  return kept;
}

Kept units_kept(const PackageFile& file, const Kept& parts) {
  const format::Index& index = file.index();
  std::map<std::string, std::uint32_t> by_name;
  for (std::uint32_t unit = 0; unit < index.units()->size(); ++unit)
    by_name.emplace(index.units()->Get(unit)->name()->str(), unit);
  Kept units;
  for (std::uint32_t part = 0; part < index.parts()->size(); ++part) {
    for (const format::Grid* grid : *index.parts()->Get(part)->grids()) {
      const Architecture architecture = architecture_of(*grid->architecture());
      if (!parts.contains({part, architecture.name()})) continue;
      for (const format::Cell* cell : *grid->cells()) {
        if (cell->unit() == none) continue;
        units.emplace(cell->unit(), architecture.name());
        const auto& details = file.section(cell->unit(), architecture).details();
        for (const std::string& link :
             strings_of(at(details.variants(), cell->position())->links()))
          units.emplace(by_name[link], architecture.name());
      }
    }
  }
  return units;
}

}  // namespace

std::string strip_package(const PackageFile& file, const std::vector<Capability>& devices,
                          std::vector<std::string>& orphans) {
  const Kept parts = parts_kept(file, devices, orphans);
  if (parts.empty())
    throw Error(ErrorCode::no_route, "no kernel of the package can run on these devices");
  const Kept units = units_kept(file, parts);
  const auto keeps_section = [&](std::uint32_t unit, const Section& section) {
    return units.contains({unit, section.architecture.name()});
  };
  const auto keeps_prelink = [&](const Prelink& prelink) {
    return parts.contains({prelink.part, prelink.architecture.name()}) &&
           std::ranges::any_of(devices,
                               [&](Capability each) { return prelink.target.runs_on(each); });
  };

  IndexEditor editor(file);
  const std::string data = stripped_data(file, {keeps_section, keeps_prelink}, editor);
  editor.keep_grids([&](std::uint32_t part, Architecture architecture) {
    return parts.contains({part, architecture.name()});
  });
  editor.keep_sections(keeps_section);
  editor.keep_prelinks(keeps_prelink);
  return package_bytes(editor.bytes(), data, file.header().version);
}

}  // namespace kernpack::compiler
