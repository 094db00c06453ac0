#include "tuning/tuner.hpp"

#include <algorithm>
#include <ranges>

#include "tuning/decimals.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// With no more candidates than this, all go straight to the finals.
constexpr size_t most_without_screening = 12;

/// As many samples as take about this many nanoseconds, within bounds.
size_t rounds_for(double each, double in_all, double least, double most) {
  return static_cast<size_t>(std::clamp(in_all / each, least, most));
}

}  // namespace

Tuner::Tuner(TuningRun& run, const PackageFile& file, const Request& request,
             const DeviceLimits& device)
    : run_(run), space_(file, request, device), name_{space_.plan.title, run.device} {
  space_.require_no_state();
}

const Problem& Tuner::add(Problem problem) {
  const auto known = std::ranges::find(problems_, problem.sizes, &Problem::sizes);
  return known != problems_.end() ? *known : problems_.emplace_back(std::move(problem));
}

const VariantFault* Tuner::fault_of(size_t candidate) const {
  for (const auto& [sizes, findings] : study().findings) {
    const auto found = std::ranges::find(findings.faults, space_.id(candidate), &VariantFault::id);
    if (found != findings.faults.end()) return &*found;
  }
  return nullptr;
}

Standing Tuner::standing_of(const Problem& problem) const {
  const std::set<VariantId> faulty = study().faulty();
  const Timings& times = study().findings[problem.sizes].times[problem.method];
  Standing standing;
  for (const size_t each : problem.usable) {
    if (faulty.contains(space_.id(each)) && each != problem.usable[0]) continue;
    standing.open.push_back(each);
    if (const auto found = times.find(space_.id(each)); found != times.end())
      standing.times[each] = static_cast<double>(found->second.time);
  }
  return standing;
}

bool Tuner::skips_screening(const Standing& standing) const {
  return standing.open.size() <= std::min(most_without_screening, run_.budget);
}

std::vector<size_t> Tuner::to_screen(const Problem& problem) const {
  const Standing standing = standing_of(problem);
  if (skips_screening(standing)) return {};
  return next_to_screen(space_, standing, promising_, run_.budget);
}

std::string Tuner::conditions_of(const Problem& problem) const {
  return concat(problem.method.substr(problem.method.find(' ') + 1),
                " limit=", rounded_decimal(run_.method.time_limit),
                " default=", name_of_variant(space_.id(problem.usable[0])));
}

Findings& Tuner::claim(const Problem& problem) {
  Findings& findings = run_.file.claim(name_, problem.sizes);
  const auto is_other = [&](const auto& each) { return each.first != problem.method; };
  std::erase_if(findings.times, is_other);
  std::erase_if(findings.finals, is_other);
  std::erase_if(findings.times[problem.method],
                [&](const auto& each) { return !space_.find(each.first); });
  std::erase_if(findings.faults, [&](const VariantFault& each) { return !space_.find(each.id); });
  return findings;
}

void Tuner::note_fault(const Problem& problem, size_t candidate, const CandidateFault& fault) {
  if (candidate == problem.usable[0]) {
    throw Error(ErrorCode::invalid_argument,
                concat("the default fails. ", fault.kind, ": ", fault.what()));
  }
  study().variants[space_.id(candidate)] = space_.describe(candidate);
  claim(problem).faults.insert(
      {space_.id(candidate), fault.kind, conditions_of(problem), fault.what()});
  run_.on_fault(concat(name_.title, ' ', space_.describe(candidate), ": ", fault.kind, " at ",
                       describe_sizes(problem.sizes), ": ", fault.what()));
  run_.file.checkpoint();
}

void Tuner::attempt(const Problem& problem, const std::function<void()>& work) {
  if (errors_.contains(problem.sizes)) return;
  try {
    work();
  } catch (const Error& error) {
    // These would come again at every size.
    if (error.code() != ErrorCode::invalid_argument && error.code() != ErrorCode::driver) throw;
    errors_[problem.sizes] = error.what();
  }
}

size_t Tuner::look_ahead() {
  size_t steps = 0;
  for (const Problem& problem : problems_) {
    const Standing standing = standing_of(problem);
    const size_t reach = std::min(standing.open.size(), run_.budget);
    std::vector<size_t> first = to_screen(problem);
    steps += first.empty() ? 1 : reach - standing.times.size() + 1;
    if (skips_screening(standing) &&
        !has_finals(problem, {standing.open.begin(), standing.open.end()}))
      first = standing.open;
    for (const size_t each : first) run_.measurer.link_ahead(space_, each);
  }
  return steps;
}

std::optional<Timing> Tuner::screen(const Problem& problem, size_t candidate) {
  if (candidate != problem.usable[0] && fault_of(candidate) != nullptr) return std::nullopt;
  const VariantId id = space_.id(candidate);
  const Timings& known = study().findings[problem.sizes].times[problem.method];
  if (known.contains(id)) return known.at(id);
  run_.on_step(concat(name_.title, ' ', describe_sizes(problem.sizes)));
  run_.measurer.begin(space_, problem);
  try {
    const double once = run_.measurer.check(candidate);
    const Timing timing =
        run_.measurer.time({{candidate, once}}, rounds_for(once, 1e6, 1, 7)).at(candidate);
    study().variants[id] = space_.describe(candidate);
    claim(problem).times[problem.method][id] = timing;
    run_.file.checkpoint();
    return timing;
  } catch (const CandidateFault& fault) {
    note_fault(problem, candidate, fault);
    return std::nullopt;
  }
}

void Tuner::retry_faults(const Problem& problem) {
  const std::set<VariantFault> faults = study().findings[problem.sizes].faults;
  for (const VariantFault& fault : faults) {
    const auto candidate = space_.find(fault.id);
    if (!candidate || fault.conditions == conditions_of(problem)) continue;
    std::optional<CandidateFault> again;
    run_.measurer.begin(space_, problem);
    try {
      if (std::ranges::binary_search(problem.usable, *candidate)) run_.measurer.check(*candidate);
    } catch (const CandidateFault& found) {
      again = found;
    }
    claim(problem).faults.erase(fault);
    if (again) note_fault(problem, *candidate, *again);
  }
}

void Tuner::search() {
  for (const Problem& problem : problems_) attempt(problem, [&] { retry_faults(problem); });
  for (const Problem& problem : problems_) {
    attempt(problem, [&] {
      for (auto next = to_screen(problem); !next.empty(); next = to_screen(problem)) {
        for (const size_t each : next) run_.measurer.link_ahead(space_, each);
        for (const size_t each : next) screen(problem, each);
      }
    });
    for (const size_t each : fastest_of(standing_of(problem), 2)) promising_.insert(each);
  }
}

bool Tuner::has_finals(const Problem& problem, const std::set<size_t>& finalists) const {
  return std::ranges::any_of(study().findings[problem.sizes].finals, [&](const auto& finals) {
    const auto took_part = [&](size_t each) { return finals.second.contains(space_.id(each)); };
    return finals.first == problem.method && std::ranges::all_of(finalists, took_part);
  });
}

void Tuner::hold_final(const Problem& problem, const std::set<size_t>& finalists) {
  run_.measurer.begin(space_, problem);
  std::map<size_t, double> right;
  // Runs `work` for each, and drops those that fail.
  const auto sift = [&](const std::set<size_t>& all, const std::function<void(size_t)>& work) {
    for (const size_t each : all) {
      try {
        work(each);
      } catch (const CandidateFault& fault) {
        note_fault(problem, each, fault);
        right.erase(each);
      }
    }
  };
  sift(finalists, [&](size_t each) { right[each] = run_.measurer.check(each); });
  const size_t rounds = rounds_for(std::ranges::min(std::views::values(right)), 5e6, 7, 40);
  std::map<size_t, Timing> timings;
  while (timings.empty()) {
    try {
      timings = run_.measurer.time(right, rounds);
    } catch (const CandidateFault& fault) {
      // One of them fails only now and then. Alone, each shows whether it is that one.
      const auto suspects = std::views::keys(right);
      const size_t before = right.size();
      sift({suspects.begin(), suspects.end()},
           [&](size_t each) { run_.measurer.time({{each, right.at(each)}}, 4 * rounds); });
      if (right.size() == before)
        throw Error(ErrorCode::driver, concat("a finalist fails now and then: ", fault.what()));
    }
  }
  Timings finals;
  for (const auto& [each, timing] : timings) {
    study().variants[space_.id(each)] = space_.describe(each);
    finals[space_.id(each)] = timing;
  }
  claim(problem).finals = {{problem.method, finals}};
  run_.file.checkpoint();
}

Fit Tuner::hold_finals(bool is_searched) {
  // What wins at the file's other sizes must be comparable at these too.
  Study others = study();
  std::vector<Standing> standings;
  for (const Problem& problem : problems_) {
    others.findings[problem.sizes].finals.clear();
    standings.push_back(standing_of(problem));
  }
  std::set<size_t> winners;
  for (auto& [usual, own] : fit_tables(space_, others).winners) winners.merge(own);
  std::vector<std::set<size_t>> finalists = pick_finalists(space_, standings);
  for (size_t i = 0; i < problems_.size(); ++i) {
    const Problem& problem = problems_[i];
    if (!is_searched && standings[i].times.empty()) continue;
    // The finals so far may have found faults.
    const Standing standing = standing_of(problem);
    const bool takes_all = is_searched && skips_screening(standing);
    std::set<size_t> own;
    for (const size_t each : standing.open) {
      if (takes_all || finalists[i].contains(each) || winners.contains(each)) own.insert(each);
    }
    run_.on_step(concat(name_.title, ' ', describe_sizes(problem.sizes)));
    if (has_finals(problem, own)) continue;
    for (const size_t each : own) run_.measurer.link_ahead(space_, each);
    attempt(problem, [&] { hold_final(problem, own); });
  }
  return run_.file.save_with_tables(name_, space_);
}

}  // namespace kernpack::compiler
