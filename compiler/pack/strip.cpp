#include "pack/strip.hpp"

#include <algorithm>
#include <set>

#include <kernpack/error.hpp>

#include "pack/package_writer.hpp"
#include "package/request.hpp"
#include "step/section.hpp"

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

Kept parts_kept(const format::Index& index, const std::vector<Capability>& devices,
                std::vector<std::string>& orphans) {
  Kept kept;
  for (std::uint32_t position = 0; position < index.kernels()->size(); ++position) {
    const format::Kernel& kernel = *index.kernels()->Get(position);
    // Where a case offers less, a request may fall to the next architecture.
    const bool falls_back =
        std::any_of(kernel.cases()->begin(), kernel.cases()->end(),
                    [](const format::Case* option) { return option->excluded() != nullptr; });
    bool served = false;
    for (const Capability device : devices) {
      for (const Architecture architecture : architectures_of(index, position)) {
        if (!architecture.serves(device)) continue;
        keep_part(index, kernel.part(), architecture, kept);
        served = true;
        if (!falls_back) break;
      }
    }
    if (!served) orphans.push_back(kernel.name()->str());
  }
  return kept;
}

/// The section's bytes, each checked on the way, and where its details begin.
std::string section_bytes(const PackageFile& file, const LoadedSection& section,
                          std::uint64_t details_offset) {
  std::string bytes;
  for (std::uint32_t i = 0; i < section.details().images()->size(); ++i) {
    if (section.details().images()->Get(i)->blob().offset() != bytes.size()) throw_inconsistent();
    bytes += file.image(section, i);
    align(bytes);
  }
  if (bytes.size() != details_offset) throw_inconsistent();
  return bytes + section.bytes;
}

}  // namespace

std::string strip_package(const PackageFile& file, const std::vector<Capability>& devices,
                          std::vector<std::string>& orphans) {
  const format::Index& index = file.index();
  const Kept parts = parts_kept(index, devices, orphans);
  if (parts.empty())
    throw Error(ErrorCode::no_route, "no kernel of the package can run on these devices");

  format::IndexT copy;
  index.UnPackTo(&copy);
  copy.prelinks.clear();
  Kept units;
  std::set<std::pair<std::string, std::string>> links;
  for (std::uint32_t part = 0; part < copy.parts.size(); ++part) {
    auto& grids = copy.parts[part]->grids;
    std::erase_if(grids, [&](const auto& grid) {
      return !parts.contains({part, architecture_of(*grid->architecture).name()});
    });
    for (const auto& grid : grids) {
      const Architecture architecture = architecture_of(*grid->architecture);
      for (const format::Cell& cell : grid->cells) {
        if (cell.unit() == none) continue;
        units.emplace(cell.unit(), architecture.name());
        const auto& details = file.section(cell.unit(), architecture).details();
        for (const auto* link : *at(details.variants(), cell.position())->links())
          links.emplace(link->str(), architecture.name());
      }
    }
  }
  for (const auto& unit : copy.units) unit->sections.clear();

  PackageWriter writer(std::move(copy));
  for (std::uint32_t unit = 0; unit < index.units()->size(); ++unit) {
    for (const format::Section* section : *index.units()->Get(unit)->sections()) {
      const Architecture architecture = architecture_of(section->architecture());
      if (!units.contains({unit, architecture.name()}) &&
          !links.contains({index.units()->Get(unit)->name()->str(), architecture.name()})) {
        continue;
      }
      const std::uint64_t offset = section->details().offset();
      writer.add_section(unit, architecture,
                         section_bytes(file, file.section(unit, architecture), offset), offset);
    }
  }
  for (const format::Prelink* prelink : *index.prelinks()) {
    const auto runs = [&](Capability device) {
      return architecture_of(prelink->target()).runs_on(device);
    };
    if (parts.contains({prelink->part(), architecture_of(prelink->architecture()).name()}) &&
        std::ranges::any_of(devices, runs)) {
      writer.add_prelink(*prelink, file.read(prelink->image(), 0, "a prelinked kernel"));
    }
  }
  return writer.bytes();
}

}  // namespace kernpack::compiler
