#include "pack/tuned_calls.hpp"

#include <algorithm>
#include <ranges>
#include <span>

#include "tuning/fit.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// Where the manifest names the first file that has the study.
Location place_of(const StudyName& name, const Manifest& manifest, const Diagnostics& diagnostics) {
  return std::ranges::find_if(manifest.tuning,
                              [&](const TuningFile& each) {
                                return contains(diagnostics.text(each.file),
                                                concat(name.title, '|', name.device, '|'));
                              })
      ->at;
}

std::string describe_stale(const StudyName& name, const std::vector<std::string>& stale, size_t all,
                           const Fit& fit) {
  constexpr size_t most_named = 32;
  const std::string start = concat(name.title, " has changed since it was tuned for ", name.device);
  if (stale.size() == all) return start + ", in every variant. Tune it again";
  const std::span named(stale.data(), std::min(stale.size(), most_named));
  return concat(
      start, ". Until it is tuned again, ",
      fit.gains.empty() ? "the default runs, since that is among " : "its table leaves out ",
      join(named, "; "),
      stale.size() > most_named ? concat("; and ", stale.size() - most_named, " more") : "");
}

bool is_prelinked(const Plan& plan, const Space& space, size_t candidate) {
  const auto fits = [](std::uint32_t given, std::uint32_t own) {
    return given == none || given == own;
  };
  return std::ranges::any_of(plan.prelinks, [&](const PrelinkRequest& each) {
    return each.kernel == space.request.kernel &&
           Architecture{each.device.number()}.runs_on(space.device.capability) &&
           std::ranges::equal(each.values, space.plan.candidates[candidate].values, fits);
  });
}

/// Calls of a kind that was not measured may never come. Their winners are linked only if the
/// default is, so that none of them newly needs a link.
void add_winners(const Space& space, const Fit& fit, const Plan& plan, Location at,
                 std::vector<PrelinkRequest>& prelinks) {
  // The toolkit makes no machine code for a device that is newer than it.
  const CudaVersion toolkit = space.file.toolkit();
  if (toolkit <= newest_known_toolkit &&
      std::ranges::count(known_devices(toolkit), space.device.capability) == 0)
    return;
  for (const auto& [usual, winners] : fit.winners) {
    if (std::ranges::count(fit.gains, usual, &Gain::usual) == 0 &&
        !is_prelinked(plan, space, usual))
      continue;
    for (const size_t winner : winners) {
      const Request own = request_for(space.file, space.request, space.plan.candidates[winner]);
      prelinks.push_back({own.kernel, space.device.capability, own.given, at, {}, own.skipped});
    }
  }
}

}  // namespace

Results results_of(const Manifest& manifest, Diagnostics& diagnostics) {
  Results results;
  for (const TuningFile& each : manifest.tuning) {
    TuningLines lines(diagnostics.text(each.file), "");
    try {
      results.read(lines);
    } catch (const Error& error) {
      diagnostics.fail({lines.number, 1, each.file},
                       error.cause().substr(error.cause().find(' ') + 1));
    }
  }
  return results;
}

void add_tables(Assembly& assembly, std::vector<PrelinkRequest>& prelinks,
                Diagnostics& diagnostics) {
  const PackageFile& file = assembly.file();
  const Manifest& manifest = *assembly.plan.manifest;
  Results results = results_of(manifest, diagnostics);
  const auto is_own = [&](const auto& each) { return is_title_in(file, each.first.title); };
  if (!results.studies.empty() && std::ranges::none_of(results.studies, is_own)) {
    diagnostics.warning(manifest.tuning[0].at,
                        concat("none of these results is for package '", file.name(), "'"));
  }
  for (auto& [name, study] : results.studies) {
    if (!is_title_in(file, name.title)) continue;
    const Location at = place_of(name, manifest, diagnostics);
    std::optional<Space> space;
    try {
      space.emplace(file, request_titled(file, name.title, true),
                    typical_limits(capability_in(name.device)));
    } catch (const Error& error) {
      // A build for other devices has no use for it.
      if (error.code() != ErrorCode::no_route)
        diagnostics.warning(
            at, concat("the results for ", name.title, " are not used: ", error.cause()));
      continue;
    }
    const Fit fit = fit_tables(*space, study);
    const std::vector<std::string> stale = stale_variants(*space, study);
    const auto values = std::views::values(study.variants);
    if (!stale.empty())
      diagnostics.warning(
          at, describe_stale(name, stale, std::set(values.begin(), values.end()).size(), fit));
    try {
      space->require_no_state();
    } catch (const Error& error) {
      diagnostics.fail(at, error.cause());
    }
    study.tables = fit.tables;
    assembly.writer().index().kernels.at(space->request.kernel)->tuning +=
        table_lines({space->plan.title, name.device}, study);
    add_winners(*space, fit, assembly.plan, at, prelinks);
  }
}

}  // namespace kernpack::compiler
