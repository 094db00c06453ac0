// The file that a run of the tuner adds to. Other runs may add to it at the same time.
#pragma once

#include <chrono>
#include <functional>

#include "tuning/fit.hpp"

namespace kernpack::compiler {

class ResultsFile {
 public:
  /// It need not exist. Throws if it is damaged.
  explicit ResultsFile(std::string path);

  [[nodiscard]] const Results& results() const { return results_; }
  Study& study(const StudyName& name) { return results_.studies[name]; }
  /// From now on the file gets this run's findings for these sizes in place of its own.
  Findings& claim(const StudyName& name, const Sizes& sizes);

  /// Saves about once a second, so that an interrupted run loses no more.
  void checkpoint();
  /// Saves, with the study's tables fitted to all that the file then has.
  Fit save_with_tables(const StudyName& name, const Space& space);

 private:
  /// `change` sees the file's results with this run's laid over them.
  void save(const std::function<void(Results&)>& change);

  std::string path_;
  Results results_;
  std::map<StudyName, std::set<Sizes>> claimed_;
  std::chrono::steady_clock::time_point next_checkpoint_;
};

/// Applies `change` to the results in a file, which need not exist, while no other run can.
void change_results(const std::string& path, const std::function<void(Results&)>& change);

}  // namespace kernpack::compiler
