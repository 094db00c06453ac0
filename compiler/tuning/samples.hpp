// What a candidate's samples say of its time.
#pragma once

#include <vector>

#include "tuning/results.hpp"

namespace kernpack::compiler {

/// The mean of their middle half, which neither an outlier nor the coarse steps of the device's
/// timer move. The noise comes from their median deviation.
Timing timing_of(std::vector<double> samples);

}  // namespace kernpack::compiler
