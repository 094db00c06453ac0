#include "plan/prelinks.hpp"

#include <algorithm>

#include <kernpack/error.hpp>

#include "plan/architectures.hpp"
#include "plan/requests.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr std::uint64_t max_prelinks = 100'000;

class PrelinkPlanner {
 public:
  PrelinkPlanner(Plan& plan, std::uint32_t kernel, Diagnostics& diagnostics, Budget& budget)
      : plan_(plan),
        position_(kernel),
        kernel_(plan.manifest->kernels[kernel]),
        part_(plan.place_of(kernel_).first),
        built_(plan.rules[part_].architectures),
        diagnostics_(diagnostics),
        budget_(budget) {}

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
      if (std::ranges::none_of(built_, [&](auto each) { return each.serves(device); })) {
        diagnostics_.error(
            at, concat("cannot prelink for device ", device.name(), ": ", kernel_.title(),
                       " is built for ", list_architectures(built_)));
        continue;
      }
      const size_t before = plan_.prelinks.size();
      expand(prelink, device);
      if (plan_.prelinks.size() == before) {
        diagnostics_.error(at, concat(kernel_.title(), " offers nothing that this prelink names"));
      }
    }
  }

 private:
  void expand(const PrelinkSpec& prelink, Capability device) {
    const AxisSizes sizes = plan_.manifest->axes.sizes();
    Query query{plan_.place_of(kernel_).second, {}, plan_.graph.parts[part_].reached_axes};
    AxisSet expanded = query.needed;
    std::erase_if(expanded, [&](std::uint32_t axis) {
      return !prelink.everything && kernel_.definition.defaults.terms.contains(axis);
    });
    Choices choices = every_value(sizes, expanded);
    for (const auto& [axis, values] : prelink.values.terms)
      choices[axis].assign(values.begin(), values.end());
    if (count_combinations(choices) + plan_.prelinks.size() > max_prelinks) {
      diagnostics_.fail(prelink.values.at, "`prelink` expands past the limit of 100,000 kernels");
    }
    const Rules& rules = plan_.rules[part_];
    for_each_combination(choices, Values(sizes.size(), none), [&](const Values& values) {
      budget_.spend(1 + exclusions_for(rules, values, built_[0]).size() / 2);
      query.given = values;
      if (std::ranges::any_of(resolve(rules, query, device), &Resolution::offered))
        plan_.prelinks.push_back({position_, device, values, prelink.values.at});
    });
  }

  Plan& plan_;
  std::uint32_t position_;
  const PartSpec& kernel_;
  std::uint32_t part_;
  const std::vector<Architecture>& built_;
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
