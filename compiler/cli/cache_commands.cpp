// cache info, cache clear and cache warm.
#include <algorithm>
#include <atomic>

#include "base/settings.hpp"
#include "base/text.hpp"
#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "link/disk_cache.hpp"
#include "link/routes.hpp"
#include "pack/coverage.hpp"
#include "pack/trial_link.hpp"
#include "tools/parallel.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr size_t max_warmed = 100'000;

/// The offered requests for a kernel. An axis without a value or a default takes each of its
/// values.
void add_requests(const PackageFile& file, std::uint32_t kernel, const Arguments& arguments,
                  std::vector<Request>& requests) {
  const format::Index& index = file.index();
  const format::Kernel& table = *index.kernels()->Get(kernel);
  Request request{kernel, Values(index.axes()->size(), none)};
  add_code(request, arguments);
  Choices choices = choices_of(index, kernel, arguments);
  AxisSet rest(table.axes()->begin(), table.axes()->end());
  for (const format::Setting* each : *table.defaults()) rest.erase(each->axis());
  choices.merge(every_value(axis_sizes(index), rest));
  if (count_combinations(choices) > max_warmed)
    throw UsageError(describe_kernel(index, kernel) +
                     " has over 100,000 combinations; give more axes a value");
  std::optional<Error> refusal;
  const size_t before = requests.size();
  for_each_combination(choices, request.given, [&](const Values& values) {
    request.given = values;
    try {
      check_request(file, request);
      requests.push_back(request);
    } catch (const Error& error) {
      refusal = error;
    }
  });
  if (refusal && requests.size() == before && !arguments.kernel.empty()) throw Error(*refusal);
}

}  // namespace

std::string describe_cache() {
  const DiskCache cache(current_settings());
  if (!cache.obstacle().empty()) return "off: " + cache.obstacle();
  const auto usage = cache.usage();
  return concat(cache.folder(), ": ", counted(usage.entries, "kernel"), ", ", grouped(usage.bytes),
                " of ", counted(cache.limit(), "byte"));
}

void cache_info_command(const Arguments& /*arguments*/) { print(describe_cache() + '\n'); }

void cache_clear_command(const Arguments& /*arguments*/) {
  const DiskCache cache(current_settings());
  const auto removed = cache.clear();
  if (cache.usage().entries > 0)
    throw Error(ErrorCode::system, concat("cannot remove the kernels in '", cache.folder(), "'"));
  print(concat("removed ", counted(removed.entries, "kernel"), ", ", counted(removed.bytes, "byte"),
               '\n'));
}

void cache_warm_command(const Arguments& arguments) {
  const PackageFile file(arguments.file);
  Settings settings = current_settings();
  settings.no_link = false;
  settings.dump.reset();
  const DiskCache cache(settings);
  if (!cache.obstacle().empty())
    throw Error(ErrorCode::system, "the disk cache is off: " + cache.obstacle());
  std::vector<Request> requests;
  for (std::uint32_t kernel = 0; kernel < file.index().kernels()->size(); ++kernel) {
    if (arguments.kernel.empty() || kernel == find_kernel(file.index(), arguments.kernel))
      add_requests(file, kernel, arguments, requests);
  }
  std::vector<Machine> machines = machines_of(file, arguments, settings);
  for (Machine& machine : machines) machine.with_linker();
  const size_t total = requests.size() * machines.size();
  // Gives the recipe, and whether its code was there already. The driver caches native PTX itself.
  const auto take = [&](size_t number, bool dry_run) {
    const Request& request = requests[number / machines.size()];
    Policy policy = Policy::of(settings, request.form);
    policy.dry_run = dry_run;
    const auto [recipe, taken] =
        link_request(file, request, machines[number % machines.size()], policy);
    return std::pair(recipe, taken.route == Route::cache || taken.route == Route::prelinked ||
                                 taken.form == Form::native);
  };
  const auto at_level_zero = [&](size_t i) { return links_at_level_zero(take(i, true).first); };
  std::atomic<size_t> linked = 0;
  {
    Progress progress;
    link_in_parallel(total, arguments.jobs, at_level_zero, [&](size_t number) {
      progress.begin(describe_kernel(file.index(), requests[number / machines.size()].kernel),
                     total);
      if (!take(number, false).second) ++linked;
    });
  }
  std::atomic<size_t> lost = 0;
  for_each_in_parallel(total, arguments.jobs, [&](size_t number) {
    if (!take(number, true).second) ++lost;
  });
  if (lost > 0) {
    throw Error(ErrorCode::system,
                concat(lost.load(), " of ", total, " kernels did not stay in ", cache.folder()),
                "The folder must be writable, KERNPACK_CACHE_SIZE large enough, and nvJitLink must "
                "know the device.");
  }
  print(concat(counted(total, "kernel"), " ready in ", cache.folder(), "; ", linked.load(),
               " newly linked\n"));
}

}  // namespace kernpack::compiler
