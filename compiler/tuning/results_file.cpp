#include "tuning/results_file.hpp"

#include "base/system.hpp"
#include "tools/process.hpp"

namespace kernpack::compiler {

using namespace detail;

void change_results(const std::string& path, const std::function<void(Results&)>& change) {
  make_folders(folder_of(path), false);
  const auto held = hold_off_signals();
  const FileLock lock(path + ".lock", std::chrono::seconds(60));
  Results results;
  if (file_status(path)) results.read_file(path);
  change(results);
  write_file(path, results.text());
}

ResultsFile::ResultsFile(std::string path) : path_(std::move(path)) {
  if (file_status(path_)) results_.read_file(path_);
}

Findings& ResultsFile::claim(const StudyName& name, const Sizes& sizes) {
  claimed_[name].insert(sizes);
  return study(name).findings[sizes];
}

void ResultsFile::save(const std::function<void(Results&)>& change) {
  const auto start = std::chrono::steady_clock::now();
  change_results(path_, [&](Results& stored) {
    for (const auto& [name, all] : claimed_) {
      const Study& own = study(name);
      Study& merged = stored.studies[name];
      merged.variants.insert(own.variants.begin(), own.variants.end());
      for (const Sizes& sizes : all) merged.findings[sizes] = own.findings.at(sizes);
    }
    change(stored);
  });
  // A large file is saved less often.
  const auto end = std::chrono::steady_clock::now();
  next_checkpoint_ = end + std::chrono::seconds(1) + 20 * (end - start);
}

void ResultsFile::checkpoint() {
  if (std::chrono::steady_clock::now() >= next_checkpoint_) save([](Results&) {});
}

Fit ResultsFile::save_with_tables(const StudyName& name, const Space& space) {
  Fit fit;
  save([&](Results& stored) {
    fit = fit_tables(space, stored.studies[name]);
    stored.studies[name].tables = fit.tables;
  });
  return fit;
}

}  // namespace kernpack::compiler
