#include "pack/state_checks.hpp"

#include <algorithm>

#include "pack/state_survey.hpp"
#include "plan/sharing.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr const char* one_module = "Give them the same axes and one `module`";

class StateChecker {
 public:
  StateChecker(const Assembly& assembly, Diagnostics& diagnostics)
      : plan_(assembly.plan), survey_(assembly), diagnostics_(diagnostics) {}

  void check() {
    for (const Split& split : survey_.splits) report_split(split);
    for (const Bond& bond : survey_.bonds()) report_bond(bond);
    for (const auto& [key, modules] : survey_.variables) {
      for (const auto& [module, reach] : modules) check_variants(module, reach);
    }
    for (const auto& [shape, modules] : survey_.functions) check_stranded_calls(modules);
  }

 private:
  [[nodiscard]] const PartSpec& kernel_of(std::uint32_t module) const {
    return plan_.graph.parts[module].first();
  }

  [[nodiscard]] std::string title_of(std::uint32_t module) const {
    const auto& members = plan_.graph.parts[module].members;
    if (members.size() == 1) return members[0]->title();
    return concat("the module of ", members[0]->title());
  }

  void report(bool certain, Location at, const std::string& message) {
    certain ? diagnostics_.error(at, message) : diagnostics_.warning(at, message);
  }

  void report_split(const Split& split) {
    const VariableFacts& variable = split.variable;
    report(
        variable.changes(), split.second.variant->owner.at,
        concat(split.first.variant->owner.value, " and ", split.second.variant->owner.value,
               " both reach '", variable.name,
               "', which is static or in an anonymous namespace, so each would get its own ",
               "copy. To share it, make it `inline` in a named namespace, or its function if it ",
               "is local to one",
               variable.changes() || variable.in_shared_memory
                   ? ""
                   : "; if it never changes, make it `const`"));
  }

  void report_bond(const Bond& bond) {
    const std::uint32_t first = bond.modules[0];
    const std::uint32_t second = bond.modules[1];
    const std::string both = concat(title_of(first), " and ", title_of(second));
    const std::string apart = concat(
        "They do not share a library by themselves, since ",
        obstacle_to_sharing(plan_, first, second).value_or("they list or link different things"),
        ". ", one_module);
    const Location at = kernel_of(first).name.at;
    if (bond.variable.empty()) {
      report(bond.certain, at,
             concat(both, bond.certain ? " pass" : " may pass",
                    " the address of a function, or an object with virtual functions, from one to ",
                    "the other, and each link holds only its own functions. ", apart));
    } else if (bond.certain) {
      report(
          true, at,
          concat(both, " both reach the mutable variable '", bond.variable,
                 "', and each would get its own copy. ", apart,
                 ", or pass a pointer, or list it under the `globals` of both to accept copies"));
    } else {
      report(
          false, at,
          concat(both, " both reach the variable '", bond.variable,
                 "', which may be written through a pointer, and each gets its own copy. Make it ",
                 "`const` if it never changes. ", apart));
    }
  }

  void check_variants(std::uint32_t module, const Reach& reach) {
    const bool crosses = std::ranges::any_of(reach.writers, [&](const auto& writers) {
      const auto readers = reach.readers.find(writers.first);
      return readers != reach.readers.end() &&
             (writers.second.size() > 1 || writers.second != readers->second);
    });
    if (!crosses || reach.variable.listed) return;
    diagnostics_.warning(
        kernel_of(module).name.at,
        concat("variants of ", title_of(module), " both write and read '", reach.variable.name,
               "', and each combination of axes has its own copy. Pass a pointer to share it, or ",
               "list it under `globals` to accept copies"));
  }

  /// Those that another module could answer are bonds.
  void check_stranded_calls(const std::map<std::uint32_t, Calls>& modules) {
    for (const auto& [module, use] : modules) {
      const auto other_gives = [&, own = module](const auto& each) {
        return each.first != own && each.second.gives;
      };
      if (!use.stranded || std::ranges::any_of(modules, other_gives)) continue;
      report(use.gives, kernel_of(module).name.at,
             concat(title_of(module), " calls a virtual function or a function pointer that ",
                    use.gives ? "only another of its variants" : "no kernel of the package",
                    " gives it, and LTO assumes that a link holds every function that it calls. ",
                    use.gives ? "Make those variants separate kernels of one source"
                              : "Make the function a slot, or leave `lto` out of `forms`"));
    }
  }

  const Plan& plan_;
  StateSurvey survey_;
  Diagnostics& diagnostics_;
};

}  // namespace

void check_state(const Assembly& assembly, Diagnostics& diagnostics) {
  StateChecker(assembly, diagnostics).check();
}

}  // namespace kernpack::compiler
