#include "tuning/samples.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kernpack::compiler {

Timing timing_of(std::vector<double> samples) {
  // For a normal distribution, the standard error of this mean in median deviations.
  constexpr double error_per_deviation = 1.62;
  std::ranges::sort(samples);
  const auto count = std::ssize(samples);
  const auto outer = (count + 1) / 4;
  const double mean = std::accumulate(samples.begin() + outer, samples.end() - outer, 0.0) /
                      static_cast<double>(count - 2 * outer);
  for (double& sample : samples) sample = std::abs(sample - mean);
  std::ranges::sort(samples);
  const double noise = error_per_deviation * samples[count / 2] / std::sqrt(count);
  return {static_cast<std::uint64_t>(std::max(1.0, std::round(mean))),
          static_cast<std::uint64_t>(std::ceil(noise))};
}

}  // namespace kernpack::compiler
