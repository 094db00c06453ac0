// cache info, cache clear and cache warm.
#include <algorithm>
#include <atomic>

#include "base/settings.hpp"
#include "base/text.hpp"
#include "cli/recorded_requests.hpp"
#include "cli/terminal.hpp"
#include "link/disk_cache.hpp"
#include "link/routes.hpp"
#include "pack/trial_link.hpp"
#include "tools/parallel.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// For each --device, or else the present one.
std::vector<Needed> named_requests(const PackageFile& file, const Arguments& arguments,
                                   const std::vector<Machine>& machines) {
  std::vector<Needed> all;
  for (std::uint32_t kernel = 0; kernel < file.index().kernels()->size(); ++kernel) {
    if (!arguments.kernel.empty() && kernel != find_kernel(file.index(), arguments.kernel))
      continue;
    Request start{kernel, Values(file.index().axes()->size(), none)};
    add_code(start, arguments);
    for (const Request& request : offered_requests(file, start, arguments, {})) {
      for (const Machine& machine : machines) all.push_back({request, machine.device});
    }
  }
  return all;
}

/// What to add to the manifest, so that the package needs no cache.
std::string describe_prelinks(const std::map<std::string, std::set<std::string>>& entries) {
  if (entries.empty()) return "";
  return "\n# To ship them linked, add these to the manifest.\nkernels:\n" +
         join(entries, "", [](const auto& each) {
           return concat("  ", each.first, ":\n    prelink:\n      - ",
                         join(each.second, "\n      - "), '\n');
         });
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
  const bool is_recorded = !arguments.recordings.empty();
  const std::vector<Machine> named = is_recorded && arguments.devices.empty()
                                         ? std::vector<Machine>()
                                         : machines_of(file, arguments, settings);
  const std::vector<Needed> needed = is_recorded ? recorded_requests(file, arguments, settings)
                                                 : named_requests(file, arguments, named);
  std::map<int, Machine> machines;
  for (const Machine& each : named) machines.emplace(each.device.number(), each);
  for (const Needed& each : needed) {
    if (!machines.contains(each.device.number()))
      machines.emplace(each.device.number(), machine_for(file.toolkit(), each.device, settings));
  }
  for (auto& [number, machine] : machines) machine.with_linker();
  const size_t total = needed.size();
  const auto take = [&](size_t number, bool dry_run) {
    const Request& request = needed[number].request;
    Policy policy = Policy::of(settings, request.form);
    policy.dry_run = dry_run;
    return link_request(file, request, machines.at(needed[number].device.number()), policy);
  };
  // The driver caches native PTX itself.
  const auto was_there = [&](size_t number, bool dry_run) {
    const Linked taken = take(number, dry_run).second;
    return taken.route == Route::cache || taken.route == Route::prelinked ||
           taken.form == Form::native;
  };
  const auto at_level_zero = [&](size_t i) { return links_at_level_zero(take(i, true).first); };
  std::atomic<size_t> linked = 0;
  {
    Progress progress;
    link_in_parallel(total, arguments.jobs, at_level_zero, [&](size_t number) {
      progress.begin(describe_kernel(file.index(), needed[number].request.kernel), total);
      if (!was_there(number, false)) ++linked;
    });
  }
  std::atomic<size_t> lost = 0;
  for_each_in_parallel(total, arguments.jobs, [&](size_t number) {
    if (!was_there(number, true)) ++lost;
  });
  if (lost > 0) {
    throw Error(
        ErrorCode::system,
        concat(lost.load(), " of ", total, " kernels did not stay in ", cache.folder()),
        "The directory must be writable, KERNPACK_CACHE_SIZE large enough, and nvJitLink must "
        "know the device.");
  }
  print(concat(counted(total, "kernel"), " ready in ", cache.folder(), "; ", linked.load(),
               " newly linked\n"));
  std::map<std::string, std::set<std::string>> entries;
  for (size_t number = 0; number < total && is_recorded; ++number) {
    const auto [recipe, taken] = take(number, true);
    if (taken.route == Route::prelinked) continue;
    entries[at(file.index().kernels(), recipe.kernel)->name()->str()].insert(
        prelink_entry(file, recipe, Architecture{needed[number].device.number()}));
  }
  print(describe_prelinks(entries));
}

}  // namespace kernpack::compiler
