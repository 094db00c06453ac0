// One call at one combination of sizes, with all that is needed to run it.
#pragma once

#include <map>
#include <optional>

#include "measure/setup.hpp"
#include "tuning/recording.hpp"
#include "tuning/space.hpp"

namespace kernpack::compiler {

/// How candidates are checked and timed.
struct Method {
  bool cold_l2 = true;
  /// For all floating-point results. Without it each type has its own.
  std::optional<double> tolerance;
  /// In seconds.
  double time_limit = 10;
  /// The elements of arrays whose pointers do not tell them.
  std::map<std::string, detail::NumberType> dtypes;
  /// Arrays in which each variant may leave what it likes.
  std::vector<std::string> scratch;
};

struct Problem {
  Sizes sizes;
  Setup setup;
  /// The candidates that can take it. The first is the default.
  std::vector<size_t> usable;
  /// As "l2=cold tolerance=0.002".
  std::string method;
};

/// `given` overrides what was recorded, if anything was. Nothing if the call launches nothing.
std::optional<Problem> make_problem(const Space& space, const Sizes& given,
                                    const RecordedCall* recorded, const Method& method);

/// Keeps at most `most`, which lie as far apart as can be, in the order of their sizes.
void thin_out(std::vector<Problem>& problems, size_t most);

}  // namespace kernpack::compiler
