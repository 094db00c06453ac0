#include "plan/prelinks.hpp"

#include <algorithm>

#include <kernpack/error.hpp>

#include "plan/architectures.hpp"
#include "plan/offered.hpp"
#include "plan/variants.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr std::uint64_t max_prelinks = 100'000;

void fill(Values& values, const Clause& defaults) {
  for (const auto& [axis, value] : defaults.terms) {
    if (values[axis] == unset) values[axis] = *value.begin();
  }
}

/// The rule of the runtime's `complete`, which reads an index. A plan has none yet.
Values with_defaults(const PartSpec& kernel, Values values, Architecture architecture) {
  Values plain = values;
  fill(plain, kernel.definition.defaults);
  if (const CaseSpec* option = case_for(kernel, plain, architecture)) {
    fill(values, option->definition.defaults);
  }
  fill(values, kernel.definition.defaults);
  return values;
}

class PrelinkPlanner {
 public:
  PrelinkPlanner(Plan& plan, std::uint32_t kernel, Diagnostics& diagnostics, Budget& budget)
      : plan_(plan),
        axes_(plan.manifest->axes),
        position_(kernel),
        kernel_(plan.manifest->kernels[kernel]),
        part_(plan.place_of(kernel_).first),
        built_(plan.architectures_of(part_)),
        diagnostics_(diagnostics),
        budget_(budget) {
    std::ranges::sort(built_, more_specific);
  }

  void add(const PrelinkSpec& prelink) {
    const Location at = prelink.values.at;
    budget_.blame(at);
    for (const Architecture named : prelink.devices) {
      try {
        resolve_architecture(named.name(), plan_.platform);
      } catch (const Error& error) {
        diagnostics_.error(at, error.cause());
      }
    }
    for (const Capability device : devices_named(prelink.devices.empty() ? built_ : prelink.devices,
                                                 plan_.platform.devices)) {
      const auto best =
          std::ranges::find_if(built_, [&](auto each) { return each.serves(device); });
      if (best == built_.end()) {
        diagnostics_.error(
            at, concat("cannot prelink for device ", device.name(), ": ", kernel_.title(),
                       " is built for ", list_architectures(built_)));
        continue;
      }
      const size_t before = plan_.prelinks.size();
      expand(prelink, device, *best);
      if (plan_.prelinks.size() == before) {
        diagnostics_.error(at, concat(kernel_.title(), " offers nothing that this prelink names"));
      }
    }
  }

 private:
  void expand(const PrelinkSpec& prelink, Capability device, Architecture architecture) {
    Condition choices = prelink.values.terms;
    std::uint64_t count = 1;
    for (const std::uint32_t axis : plan_.graph.parts[part_].reached_axes) {
      const bool defaulted =
          !prelink.everything && kernel_.definition.defaults.terms.contains(axis);
      if (!choices.contains(axis) && !defaulted) {
        for (std::uint32_t value = 0; value < axes_[axis].values.size(); ++value) {
          choices[axis].insert(value);
        }
      }
      if (choices.contains(axis)) count = std::min(count * choices[axis].size(), max_prelinks + 1);
    }
    if (count + plan_.prelinks.size() > max_prelinks) {
      diagnostics_.fail(prelink.values.at, "`prelink` expands past the limit of 100,000 kernels");
    }
    Values values(axes_.all().size(), unset);
    walk(choices.begin(), choices.end(), values, {position_, device, {}, prelink.values.at},
         architecture);
  }

  void walk(Condition::const_iterator term, Condition::const_iterator end, Values& values,
            const PrelinkRequest& request, Architecture architecture) {
    if (term != end) {
      for (const std::uint32_t value : term->second) {
        values[term->first] = value;
        walk(std::next(term), end, values, request, architecture);
      }
      return;
    }
    const Values full = with_defaults(kernel_, values, architecture);
    if (!find_offered(axes_, full, exclusions_for(plan_, part_, full, architecture), budget_))
      return;
    plan_.prelinks.push_back(request);
    plan_.prelinks.back().values = values;
  }

  Plan& plan_;
  const Axes& axes_;
  std::uint32_t position_;
  const PartSpec& kernel_;
  std::uint32_t part_;
  std::vector<Architecture> built_;
  Diagnostics& diagnostics_;
  Budget& budget_;
};

}  // namespace

void plan_prelinks(Plan& plan, Diagnostics& diagnostics, Budget& budget) {
  for (std::uint32_t kernel = 0; kernel < plan.manifest->kernels.size(); ++kernel) {
    for (const PrelinkSpec& prelink : plan.manifest->kernels[kernel].prelink) {
      PrelinkPlanner(plan, kernel, diagnostics, budget).add(prelink);
    }
  }
}

}  // namespace kernpack::compiler
