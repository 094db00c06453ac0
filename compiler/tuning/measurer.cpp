#include "tuning/measurer.hpp"

#include <cstring>

#include "base/settings.hpp"
#include "tuning/decimals.hpp"
#include "tuning/samples.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr std::uint64_t scratch_cache_bytes = std::uint64_t{16} << 30U;

}  // namespace

Measurer::Measurer(const PackageFile& file, double time_limit, unsigned jobs)
    : file_(file), time_limit_(time_limit) {
  // A build may replace the package meanwhile.
  write_file(scratch_.path() / "package", file.copy(0, file.header().file_size));
  start_worker();
  Settings settings = current_settings();
  settings.cache_dir = scratch_.path() / "cache";
  settings.cache_size = scratch_cache_bytes;
  settings.no_link = false;
  settings.dump.reset();
  links_.emplace(file, settings, jobs);
}

void Measurer::start_worker() {
  worker_.emplace(
      Command{.arguments = {program_path(), "tuning-worker", scratch_.path() / "package"},
              .environment = {concat("KERNPACK_CACHE_DIR=", (scratch_.path() / "cache").string()),
                              concat("KERNPACK_CACHE_SIZE=", scratch_cache_bytes),
                              "KERNPACK_NO_LINK=", "KERNPACK_DUMP=", "KERNPACK_RECORD=",
                              "KERNPACK_TUNING=", "CUDA_LAUNCH_BLOCKING=0"}});
}

void Measurer::link_ahead(const Space& space, size_t candidate) {
  if (linked_.insert(space.id(candidate)).second)
    links_.value().add(request_for(file_, space.request, space.plan.candidates[candidate]));
}

void Measurer::begin(const Space& space, const Problem& problem) {
  if (problem_ != &problem) is_prepared_ = false;
  space_ = &space;
  problem_ = &problem;
}

Json Measurer::ask(const Json& request, std::optional<double> seconds) {
  if (!worker_) start_worker();
  const bool was_prepared = std::exchange(is_prepared_, false);
  const Channel channel = worker_.value().channel();
  channel.send(encode(request));
  if (seconds && !channel.wait(std::chrono::duration<double>(*seconds))) {
    worker_.reset();
    throw CandidateFault("timeout",
                         concat("it ran for more than ", rounded_decimal(time_limit_), " s"));
  }
  const auto bytes = channel.receive();
  if (!bytes) {
    const int signal = worker_.value().wait_for_end();
    worker_.reset();
    // The worker catches the signals of its own crashes, so any other came from outside.
    if (signal != 0)
      throw Failure(concat("kernpack: error: the worker was stopped: ", strsignal(signal), '\n'));
    throw CandidateFault("crash", "the worker's process ended");
  }
  const Json reply = decode(*bytes);
  if (reply.contains("value")) {
    is_prepared_ = was_prepared;
    return reply["value"];
  }
  if (reply.contains("error")) throw Error(reply["error"], reply["cause"], reply["remedy"]);
  // After a crash the driver refuses all further work. After any other fault the arrays are made
  // anew, since nobody knows where else it has written.
  if (reply["fault"] == "crash") worker_.reset();
  throw CandidateFault(reply["fault"], reply["detail"]);
}

void Measurer::load(size_t candidate) {
  if (loaded_.contains(candidate)) return;
  const Candidate& own = space_->plan.candidates[candidate];
  ask({"load", candidate, named_values(file_.index(), space_->request.kernel, own.values),
       own.architecture.name()});
  loaded_.insert(candidate);
}

void Measurer::prepare() {
  if (is_prepared_) return;
  const size_t usual = problem_->usable[0];
  try {
    loaded_.clear();
    ask({"prepare", problem_->setup});
    load(usual);
    // It runs twice, and is copied.
    ask({"reference", usual}, 2 * time_limit_ + 1);
  } catch (const CandidateFault& fault) {
    throw Error(ErrorCode::invalid_argument,
                concat("the default (", space_->describe(usual), ") fails. ", fault.kind, ": ",
                       fault.what()),
                fault.kind == "timeout" ? "Raise --time-limit."
                : fault.kind == "refused"
                    ? ""
                    : "Check the shapes in `arrays`. If it needs real inputs, record them with "
                      "KERNPACK_RECORD_DATA.");
  }
  is_prepared_ = true;
}

double Measurer::check(size_t candidate) {
  prepare();
  load(candidate);
  return ask({"check", candidate}, time_limit_);
}

std::vector<double> Measurer::unthrottled(const std::vector<size_t>& launches, double nanoseconds) {
  constexpr int most_tries = 10;
  for (int tries = 1;; ++tries) {
    const Json batch = ask({"time", launches}, time_limit_ + 4e-9 * nanoseconds + 1);
    const double clock = batch.at(1);
    // A clock that stays low has been set so.
    if (tries == most_tries || clock > full_clock_) full_clock_ = std::min(clock, 1.0);
    if (clock >= 0.75 * full_clock_) return batch.at(0);
    dropped_ += launches.size();
    std::this_thread::sleep_for(std::chrono::milliseconds(10 * (tries - 1)));
  }
}

std::map<size_t, Timing> Measurer::time(const std::map<size_t, double>& candidates, size_t rounds) {
  constexpr double longest_batch = 50e6;
  prepare();
  std::vector<size_t> order;
  for (const auto& [candidate, estimate] : candidates) {
    load(candidate);
    order.push_back(candidate);
  }
  std::map<size_t, std::vector<double>> samples;
  std::vector<size_t> launches;
  double nanoseconds = 0;
  const size_t total = rounds * order.size();
  for (size_t i = 0; i < total; ++i) {
    // Each round begins with another, so that none always has the same place.
    launches.push_back(order[(i + i / order.size()) % order.size()]);
    nanoseconds += candidates.at(launches.back());
    if (launches.size() < most_launches_in_a_batch && nanoseconds < longest_batch && i + 1 < total)
      continue;
    const std::vector<double> times = unthrottled(launches, std::exchange(nanoseconds, 0));
    for (size_t j = 0; j < launches.size(); ++j) samples[launches[j]].push_back(times.at(j));
    launches.clear();
  }
  std::map<size_t, Timing> timings;
  for (auto& [candidate, own] : samples) timings[candidate] = timing_of(std::move(own));
  return timings;
}

}  // namespace kernpack::compiler
