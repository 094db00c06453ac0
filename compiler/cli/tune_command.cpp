// tune: measures a package's calls on the present device, or merges the results of other runs.
#include <filesystem>

#include "cli/outputs.hpp"
#include "cli/terminal.hpp"
#include "cli/tune_report.hpp"
#include "cli/tune_server.hpp"
#include "cli/tune_targets.hpp"
#include "measure/worker.hpp"
#include "nvidia/driver.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr size_t most_recorded_sizes = 64;

void merge_results(const PackageFile& file, const Arguments& arguments, TuneReport& report) {
  change_results(arguments.output, [&](Results& results) {
    for (const std::string& path : arguments.merged) results.read_file(path);
    for (auto& [name, study] : results.studies) {
      if (!is_title_in(file, name.title)) continue;
      try {
        const Space space(file, request_titled(file, name.title, true),
                          typical_limits(capability_in(name.device)));
        const Fit fit = fit_tables(space, study);
        // The tables of another build of the package are still good for that one.
        if (!fit.tables.empty()) study.tables = fit.tables;
        report.add(name, space, study, fit);
      } catch (const Error& error) {
        print_diagnostics(concat("kernpack: warning: ", name.title,
                                 " keeps the tables that it had: ", error.cause(), '\n'));
      }
    }
  });
}

/// One run of the tuner over all of its calls.
class TuneJob {
 public:
  TuneJob(const PackageFile& file, const Arguments& arguments)
      : file_(file),
        arguments_(arguments),
        method_(method_of(file, arguments)),
        results_(arguments.output),
        measurer_(file, arguments.time_limit, arguments.jobs),
        run_{results_, measurer_, model_of(0), method_, arguments.budget, {}, {}},
        progress_(!arguments.serve) {
    run_.on_step = [this](const std::string& work) { progress_.begin(work, steps_); };
    run_.on_fault = [this](const std::string& fault) {
      if (!arguments_.serve) warn(fault);
    };
  }

  /// False if something could not be measured.
  bool run(TuneReport& report) {
    const auto targets = tune_targets(file_, arguments_, results_.results(), limits_of(0));
    if (targets.empty()) {
      throw Error(ErrorCode::invalid_argument, "there is nothing to tune",
                  "Name a kernel and its sizes, or a recording of calls that have `choose`.");
    }
    if (arguments_.serve && targets.size() > 1)
      throw UsageError("a search is over one call, so each axis outside `choose` needs one value");
    for (const TuneTarget& each : targets) add(each, targets.size() > 1);
    // A file that cannot be written should not wait for the measurements.
    if (!tuners_.empty()) results_.checkpoint();
    for (Tuner& tuner : tuners_) steps_ += tuner.look_ahead();
    for (Tuner& tuner : tuners_) {
      arguments_.serve ? serve_measurements(tuner, run_) : tuner.search();
      const Fit fit = tuner.hold_finals(!arguments_.serve);
      report.add(tuner.name(), tuner.space(), results_.study(tuner.name()), fit);
      for (const auto& [sizes, error] : tuner.errors())
        fail(
            concat("cannot tune ", tuner.name().title, " at ", describe_sizes(sizes), ": ", error));
    }
    if (measurer_.dropped() > 0)
      warn(concat("the device was throttled, so ", counted(measurer_.dropped(), "sample"),
                  " had to be taken again"));
    return is_whole_;
  }

 private:
  void warn(const std::string& message) {
    print_diagnostics(concat("kernpack: warning: ", message, '\n'));
  }

  void fail(const std::string& message) {
    is_whole_ = false;
    print_diagnostics(concat("kernpack: error: ", message, '\n'));
  }

  std::vector<Problem> problems_of(const Space& space, const TuneTarget& target) {
    std::vector<Problem> problems;
    const auto add = [&](const Sizes& sizes, const RecordedCall* recorded) {
      if (auto problem = make_problem(space, sizes, recorded, method_))
        problems.push_back(std::move(*problem));
    };
    for (const Sizes& sizes : target.sizes) {
      if (target.recorded.empty()) add(sizes, nullptr);
      for (const RecordedCall& call : target.recorded) add(sizes, &call);
    }
    if (problems.empty()) space.plan.refuse("at these sizes it launches nothing");
    const size_t all = problems.size();
    thin_out(problems, target.recorded.empty() ? all : most_recorded_sizes);
    if (all > most_recorded_sizes && problems.size() == most_recorded_sizes)
      warn(concat("of the ", grouped(all), " recorded sizes of ", space.plan.title, ", the ",
                  most_recorded_sizes, " that lie farthest apart are measured"));
    return problems;
  }

  /// One call that cannot be tuned does not keep the others from it.
  void add(const TuneTarget& target, bool has_others) {
    const size_t before = tuners_.size();
    try {
      Tuner& tuner = tuners_.emplace_back(run_, file_, target.request, limits_of(0));
      if (arguments_.serve) return;
      for (Problem& each : problems_of(tuner.space(), target)) tuner.add(std::move(each));
    } catch (const Error& error) {
      if (!has_others) throw;
      if (tuners_.size() > before) tuners_.pop_back();
      fail(error.what());
    }
  }

  const PackageFile& file_;
  const Arguments& arguments_;
  Method method_;
  ResultsFile results_;
  Measurer measurer_;
  TuningRun run_;
  std::deque<Tuner> tuners_;
  Progress progress_;
  size_t steps_ = 0;
  bool is_whole_ = true;
};

}  // namespace

void tune_command(const Arguments& arguments) try {
  const PackageFile file(arguments.file);
  refuse_overwriting("-o", arguments.output, arguments.file);
  refuse_overwriting("--chart", arguments.chart, arguments.file);
  for (const std::string& path : arguments.merged)
    refuse_overwriting("--chart", arguments.chart, path);
  const auto whole_path = [](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  if (std::error_code unknown; std::filesystem::is_other(arguments.output, unknown))
    throw UsageError("-o must name a plain file, since its results are read too");
  if (!arguments.chart.empty() && whole_path(arguments.chart) == whole_path(arguments.output))
    throw UsageError("--chart and -o name the same file");

  TuneReport report;
  bool is_whole = true;
  if (arguments.merged.empty()) {
    is_whole = TuneJob(file, arguments).run(report);
  } else {
    merge_results(file, arguments, report);
  }
  print(report.text());
  if (!arguments.chart.empty()) write_output(arguments.chart, report.chart());
  if (!is_whole) throw Failure("kernpack: error: not all could be tuned. The rest is saved\n");
} catch (const Error& error) {
  if (arguments.serve) serve_error(error);
  throw;
}

void tuning_worker_step(const Arguments& arguments) { work_for_tuner(arguments.file); }

}  // namespace kernpack::compiler
