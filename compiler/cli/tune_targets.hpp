// What a command line asks the tuner to measure.
#pragma once

#include "cli/commands.hpp"
#include "tuning/problem.hpp"

namespace kernpack::compiler {

/// One call, and where its sizes come from.
struct TuneTarget {
  detail::Request request;
  std::vector<RecordedCall> recorded = {};
  /// Each applies to each recorded call, if there are any.
  std::vector<Sizes> sizes = {};
};

/// The calls of the recordings, or the kernels that are named, or else those in the earlier
/// results. A call that is given no sizes gets those that it has there.
std::vector<TuneTarget> tune_targets(const detail::PackageFile& file, const Arguments& arguments,
                                     const Results& earlier, const detail::DeviceLimits& device);

Method method_of(const detail::PackageFile& file, const Arguments& arguments);

}  // namespace kernpack::compiler
