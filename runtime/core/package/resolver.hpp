// Decides what a request means: its defaults, its case, whether it is excluded, and which
// architecture answers it. The planner, the command line and the runtime all ask here. Pure.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include <kernpack/architecture.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

/// A position that stands for nothing: an axis without a value, or a variant that was not built.
inline constexpr std::uint32_t none = UINT32_MAX;

/// For each axis of the package, the position of its value, or `none`.
using Values = std::vector<std::uint32_t>;
using AxisSet = std::set<std::uint32_t>;
/// Holds when each of its axes has one of the listed values.
using Condition = std::map<std::uint32_t, std::set<std::uint32_t>>;
/// A value for some axes.
using Defaults = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

struct CaseRules {
  Condition when;
  /// The built architectures that it is for.
  std::vector<Architecture> architectures;
  Defaults defaults;
  /// These replace the kernel's.
  std::optional<std::vector<Condition>> excluded;
};

/// Of one kernel or slot.
struct MemberRules {
  Defaults defaults;
  std::vector<Condition> excluded;
  std::vector<CaseRules> cases;
};

/// Of a module or a slot. The kernels of a module link together, so each lacks what any excludes.
struct Rules {
  /// Those that it is built for, most specific first.
  std::vector<Architecture> architectures;
  /// What its sub-axes rule out.
  std::vector<Condition> impossible;
  std::vector<MemberRules> members;
};

/// A request, as far as the rules concern it.
struct Query {
  /// The kernel's position among the members.
  std::uint32_t member = 0;
  Values given;
  /// The axes that must end with a value. The rest end with none.
  AxisSet needed;
};

/// What one architecture makes of a query.
struct Resolution {
  enum class Verdict { offered, other_device, missing_value, excluded };

  Architecture architecture;
  Verdict verdict = Verdict::offered;
  /// With the defaults.
  Values values = {};
  /// The axis whose value is missing.
  std::uint32_t axis = none;
  /// The exclusion that holds. It points into the rules.
  const Condition* exclusion = nullptr;

  [[nodiscard]] bool offered() const { return verdict == Verdict::offered; }
};

Resolution resolve(const Rules& rules, const Query& query, Architecture architecture);

/// One for each built architecture. The device takes the first that is offered, and falls to the
/// next if that has no route.
std::vector<Resolution> resolve(const Rules& rules, const Query& query, Capability device);

// The parts of that, for those who search through many requests at once.

/// The kernel's own defaults choose the case, whose defaults then override them.
Values with_defaults(const MemberRules& kernel, Values values, Architecture architecture);

bool holds(const Condition& condition, const Values& values);

/// The position of the first case that matches, or `none`.
std::uint32_t case_for(const MemberRules& member, const Values& values, Architecture architecture);

/// What no request may hold, given values for the axes that the cases test.
std::vector<const Condition*> exclusions_for(const Rules& rules, const Values& values,
                                             Architecture architecture);

}  // namespace kernpack::inline KERNPACK_ABI::detail
