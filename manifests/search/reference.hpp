// The search on the CPU, against which the example checks the GPU.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <search/kernels.hpp>

namespace reference {

inline float metric(search::Metric metric, float sum, float a, float b) {
  switch (metric) {
    case search::Metric::l2:
      return std::fma(a - b, a - b, sum);
    case search::Metric::l1:
      return sum + std::abs(a - b);
    case search::Metric::linf:
      return std::max(sum, std::abs(a - b));
    case search::Metric::dot:
      return std::fma(a, b, sum);
    case search::Metric::hamming:
      return sum + (a != b ? 1.0F : 0.0F);
    case search::Metric::canberra:
      return a == b ? sum : sum + std::abs(a - b) / (std::abs(a) + std::abs(b));
  }
  return sum;
}

inline bool filter(search::Filter filter, const std::vector<unsigned>& mask, unsigned row) {
  if (filter == search::Filter::bitset) return (mask[row / 32] >> (row % 32) & 1U) != 0;
  return filter == search::Filter::none || (mask[0] <= row && row < mask[1]);
}

inline float finish(search::Finish finish, float sum) {
  if (finish == search::Finish::sqrt) return std::sqrt(sum);
  return finish == search::Finish::complement ? 1.0F - sum : sum;
}

}  // namespace reference
