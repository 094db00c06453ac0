// Has a worker process check and time candidates, and replaces one that has failed.
#pragma once

#include "tools/companion.hpp"
#include "tuning/link_pool.hpp"
#include "tuning/problem.hpp"

namespace kernpack::compiler {

/// It uses the first device that is visible. What is a candidate's fault throws a CandidateFault,
/// and what keeps a whole problem from being measured throws an Error.
class Measurer {
 public:
  Measurer(const detail::PackageFile& file, double time_limit, unsigned jobs);

  void link_ahead(const Space& space, size_t candidate);

  /// Both must last until the next call of this. The device gets them when it first has to.
  void begin(const Space& space, const Problem& problem);
  /// Runs it once on fresh inputs, and gives the nanoseconds that this took.
  double check(size_t candidate);
  /// Times candidates in turns. Each comes with what `check` gave.
  std::map<size_t, Timing> time(const std::map<size_t, double>& candidates, size_t rounds);

  /// Samples that were dropped because the device was throttled.
  [[nodiscard]] size_t dropped() const { return dropped_; }

 private:
  void start_worker();
  Json ask(const Json& request, std::optional<double> seconds = {});
  void prepare();
  void load(size_t candidate);
  std::vector<double> unthrottled(const std::vector<size_t>& launches, double nanoseconds);

  const detail::PackageFile& file_;
  double time_limit_;
  ScratchFolder scratch_;
  std::optional<Companion> worker_;
  std::optional<LinkPool> links_;
  std::set<VariantId> linked_;
  const Space* space_ = nullptr;
  const Problem* problem_ = nullptr;
  /// What the worker has of the problem.
  bool is_prepared_ = false;
  std::set<size_t> loaded_;
  /// The clock rate that counts as full, as a share of the device's usual one.
  double full_clock_ = 1;
  size_t dropped_ = 0;
};

}  // namespace kernpack::compiler
