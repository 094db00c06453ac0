// The built units of a plan, put together as a package that is not yet checked or prelinked.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "pack/package_writer.hpp"
#include "package/recipe.hpp"
#include "plan/plan.hpp"
#include "step/section.hpp"

namespace kernpack::compiler {

/// Gives the result of a unit's step.
using BuiltUnits = std::function<BuiltUnit(const UnitSpec&, Architecture)>;

/// A variant in a link.
struct Member {
  std::uint32_t unit;
  const UnitSpec* spec;
  const VariantSpec* variant;
  const UnitFacts* unit_facts;
  const VariantFacts* facts;

  [[nodiscard]] std::string title() const { return variant->describe(); }
  [[nodiscard]] Location at() const { return variant->at(); }
};

struct Link {
  /// The part that holds its kernels.
  std::uint32_t module;
  detail::Recipe recipe;
  /// The kernels come first.
  std::vector<Member> members;
};

class Assembly {
 public:
  /// Asks for each unit once.
  Assembly(const Plan& plan, const BuiltUnits& built);

  const Plan& plan;

  [[nodiscard]] const detail::PackageFile& file() const { return *file_; }
  /// What is added to it does not show in `file`.
  PackageWriter& writer() { return writer_; }

  /// The link for a witness's kernels with other values. Nothing if those are not offered.
  [[nodiscard]] std::optional<Link> link_for(const Witness& witness,
                                             const detail::Values& values) const;
  [[nodiscard]] Member member_at(Place place, Architecture architecture) const;
  /// Every variant of a part, for each architecture.
  [[nodiscard]] std::vector<Member> members_of(std::uint32_t part) const;
  /// As "kernel 'scan' (type=f32)".
  [[nodiscard]] std::string describe(const Link& link) const;

  /// Visits the witnesses' links, and enough others that each variant of a slot is seen beside
  /// every unit and footprint that the rest of a witness's link has.
  void for_each_link(const std::function<void(const Link&)>& visit) const;

 private:
  PackageWriter writer_;
  /// For each unit, and each of its architectures in order.
  std::vector<std::vector<UnitFacts>> facts_;
  std::string bytes_;
  std::optional<detail::PackageFile> file_;
};

}  // namespace kernpack::compiler
