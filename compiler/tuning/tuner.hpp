// Tunes one call on the present device: screens its candidates, and holds the finals.
#pragma once

#include <deque>

#include "tuning/measurer.hpp"
#include "tuning/results_file.hpp"
#include "tuning/search.hpp"

namespace kernpack::compiler {

/// What the tuners of one run share.
struct TuningRun {
  ResultsFile& file;
  Measurer& measurer;
  std::string device;
  Method method;
  /// How many candidates are screened at each size.
  size_t budget;
  /// These are told of each step as it begins, and of each fault.
  std::function<void(const std::string&)> on_step, on_fault;
};

class Tuner {
 public:
  /// Throws for a call that cannot be tuned.
  Tuner(TuningRun& run, const detail::PackageFile& file, const detail::Request& request,
        const detail::DeviceLimits& device);
  Tuner(const Tuner&) = delete;
  Tuner& operator=(const Tuner&) = delete;

  [[nodiscard]] const Space& space() const { return space_; }
  [[nodiscard]] const StudyName& name() const { return name_; }
  /// Why some problems could not be measured.
  [[nodiscard]] const std::map<Sizes, std::string>& errors() const { return errors_; }

  /// Gives the one that it has for these sizes. What the file has for them by another method, or of
  /// other code, is dropped once something is measured.
  const Problem& add(Problem problem);
  /// Starts the first links, and says about how many steps are to come.
  size_t look_ahead();

  /// Screens within the budget.
  void search();
  /// Checks and times one candidate, unless the file has it. Nothing if it has a fault.
  std::optional<Timing> screen(const Problem& problem, size_t candidate);
  [[nodiscard]] const VariantFault* fault_of(size_t candidate) const;
  /// Among what has been screened, or with `is_searched` among all of a small space. Saves the
  /// tables.
  Fit hold_finals(bool is_searched);

 private:
  [[nodiscard]] Study& study() const { return run_.file.study(name_); }
  [[nodiscard]] Standing standing_of(const Problem& problem) const;
  [[nodiscard]] bool skips_screening(const Standing& standing) const;
  [[nodiscard]] std::vector<size_t> to_screen(const Problem& problem) const;
  [[nodiscard]] std::string conditions_of(const Problem& problem) const;
  [[nodiscard]] bool has_finals(const Problem& problem, const std::set<size_t>& finalists) const;
  Findings& claim(const Problem& problem);
  void note_fault(const Problem& problem, size_t candidate, const CandidateFault& fault);
  void retry_faults(const Problem& problem);
  void hold_final(const Problem& problem, const std::set<size_t>& finalists);
  /// Notes an Error as the problem's, and skips a problem that has one.
  void attempt(const Problem& problem, const std::function<void()>& work);

  TuningRun& run_;
  Space space_;
  StudyName name_;
  std::deque<Problem> problems_;
  std::map<Sizes, std::string> errors_;
  /// The fastest at the sizes so far.
  std::set<size_t> promising_;
};

}  // namespace kernpack::compiler
