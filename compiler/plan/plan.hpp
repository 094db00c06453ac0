// The plan of a package: which units to build, and how requests find their variants. It depends
// only on the manifest and the PlanSettings.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "plan/architectures.hpp"
#include "plan/batching.hpp"

namespace kernpack::compiler {

struct PlanSettings {
  Platform platform;
  /// These outrank the package's own.
  std::vector<std::string> architectures = {};
  std::vector<Form> forms = {};
  /// Used if neither names any.
  std::vector<std::string> default_architectures = {};
  /// The build's flags, if they are known yet.
  std::optional<Options> build_options = {};
  /// For kernels that were found to share state, by name: the module that they are put in.
  std::map<std::string, std::string> modules = {};
};

/// An offered request. Between them the witnesses reach every variant.
struct Witness {
  std::uint32_t part = 0;
  Architecture architecture;
  detail::Values values;
};

struct PrelinkRequest {
  /// A position in the manifest's kernels.
  std::uint32_t kernel = 0;
  Capability device;
  /// Axes that take their default are unset.
  detail::Values values;
  Location at;
  /// The combination as a whole program, if it is native and has slots.
  Place whole = {};
  /// As in a Request.
  std::uint32_t skipped = 0;
};

struct GridKey {
  std::uint32_t part = 0;
  /// A position in the plan's architectures.
  std::uint32_t architecture = 0;
  std::uint32_t flavor = 0;

  auto operator<=>(const GridKey&) const = default;
};

struct Plan {
  /// The graph points into it.
  std::unique_ptr<const Manifest> manifest;
  Graph graph;
  Platform platform;
  std::vector<Architecture> architectures;
  /// Neither the settings nor the manifest named them.
  bool takes_default_architectures = false;
  /// By the names of those.
  std::map<std::string, NativeCode> native_code;
  /// Of the kernels that state none.
  std::vector<Form> forms;
  /// Those of whole programs come last.
  std::vector<UnitSpec> units;
  /// For each combination of a part's axes, the last varying fastest.
  std::map<GridKey, std::vector<Place>> grids;
  /// For each part.
  std::vector<detail::Rules> rules;
  /// In the order of their parts.
  std::vector<Witness> witnesses;
  std::vector<PrelinkRequest> prelinks;

  /// The part that holds a kernel, and the kernel's position among its members.
  [[nodiscard]] std::pair<std::uint32_t, std::uint32_t> place_of(const PartSpec& kernel) const;
  [[nodiscard]] std::vector<Architecture> architectures_of(std::uint32_t part) const;
  [[nodiscard]] const VariantSpec& variant_at(Place place) const {
    return units[place.unit].variants[place.position];
  }
};

/// Throws a Failure with all the errors. Warnings stay in `diagnostics`.
Plan make_plan(Diagnostics& diagnostics, const PlanSettings& settings);

}  // namespace kernpack::compiler
