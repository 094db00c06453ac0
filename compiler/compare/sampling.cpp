#include "compare/sampling.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "pack/coverage.hpp"

namespace kernpack::compiler {

using namespace detail;

std::vector<Request> sample_requests(const PackageFile& file, std::uint32_t kernel,
                                     const Choices& given, Capability device, size_t count) {
  constexpr size_t draws_for_each = 1000;
  const AxisSizes sizes = axis_sizes(file.index());
  const Values unset(sizes.size(), none);
  RuledRequest ruled = with_rules(file, {kernel, unset});
  std::set<Values> chosen;
  const auto take = [&](const Values& values) {
    ruled.query.given = values;
    const bool offered =
        std::ranges::any_of(resolve(ruled.rules, ruled.query, device), &Resolution::offered);
    return offered && chosen.insert(values).second;
  };
  Choices all = given;
  all.merge(every_value(sizes, ruled.query.needed));
  if (count_combinations(all) <= std::max(count, count_combinations(given))) {
    for_each_combination(all, unset, take);
  } else {
    size_t draws = 0;
    const auto draw = [&](Values values) {
      for (const auto& [axis, choices] : all) {
        if (values[axis] == none)
          values[axis] = choices[KeyBuilder().add(++draws).key().low % choices.size()];
      }
      return take(values);
    };
    for_each_combination(given, unset, [&](const Values& values) {
      for (size_t i = 0; i < draws_for_each; ++i) {
        if (draw(values)) break;
      }
    });
    for (size_t i = 0; i < draws_for_each * count && chosen.size() < count; ++i) draw(unset);
  }
  std::vector<Request> requests;
  requests.reserve(chosen.size());
  for (const Values& values : chosen) requests.push_back({kernel, values});
  return requests;
}

}  // namespace kernpack::compiler
