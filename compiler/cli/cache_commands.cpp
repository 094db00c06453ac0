// cache info, cache clear and cache warm.
#include <algorithm>
#include <atomic>

#include "base/text.hpp"
#include "cli/combinations.hpp"
#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "link/disk_cache.hpp"
#include "link/routes.hpp"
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
  Request request{kernel, Assignment(index.axes()->size(), none)};
  add_code(request, arguments);
  Choices choices;
  for (const std::string& text : arguments.values) {
    const auto [axis, list] = split_setting(text, "axis=value,value");
    for (const std::string_view value : split(list, ',')) {
      const Assignment one = parse_request(index, kernel, {{axis, value}}).given;
      const auto given = std::ranges::find_if(one, [](std::uint32_t each) { return each != none; });
      choices[given - one.begin()].push_back(*given);
    }
  }
  size_t count = 1;
  for (const std::uint32_t axis : *table.axes()) {
    const bool defaulted = std::any_of(table.defaults()->begin(), table.defaults()->end(),
                                       [&](const auto* each) { return each->axis() == axis; });
    if (!choices.contains(axis) && !defaulted) choices[axis] = every_value(index, axis);
    if (choices.contains(axis)) count = std::min(count * choices[axis].size(), max_warmed + 1);
  }
  if (count > max_warmed)
    throw UsageError(describe_kernel(index, kernel) +
                     " has over 100,000 combinations; give more axes a value");
  std::optional<Error> refusal;
  const size_t before = requests.size();
  for_each_combination(choices, request, [&](const Request& each) {
    try {
      check_request(index, each);
      requests.push_back(each);
    } catch (const Error& error) {
      refusal = error;
    }
    return true;
  });
  if (refusal && requests.size() == before && !arguments.kernel.empty()) throw Error(*refusal);
}

}  // namespace

std::string describe_cache() {
  const DiskCache cache = DiskCache::from_settings();
  if (!cache.obstacle().empty()) return "off: " + cache.obstacle();
  const auto usage = cache.usage();
  return concat(cache.folder(), ": ", counted(usage.entries, "kernel"), ", ", grouped(usage.bytes),
                " of ", counted(cache.limit(), "byte"));
}

void cache_info_command(const Arguments& /*arguments*/) { print(describe_cache() + '\n'); }

void cache_clear_command(const Arguments& /*arguments*/) {
  const DiskCache cache = DiskCache::from_settings();
  const auto removed = cache.clear();
  if (cache.usage().entries > 0)
    throw Error(ErrorCode::system, concat("cannot remove the kernels in '", cache.folder(), "'"));
  print(concat("removed ", counted(removed.entries, "kernel"), ", ", counted(removed.bytes, "byte"),
               '\n'));
}

void cache_warm_command(const Arguments& arguments) {
  const PackageFile file(arguments.file);
  const DiskCache cache = DiskCache::from_settings();
  if (!cache.obstacle().empty())
    throw Error(ErrorCode::system, "the disk cache is off: " + cache.obstacle());
  std::vector<Request> requests;
  for (std::uint32_t kernel = 0; kernel < file.index().kernels()->size(); ++kernel) {
    if (arguments.kernel.empty() || kernel == find_kernel(file.index(), arguments.kernel))
      add_requests(file, kernel, arguments, requests);
  }
  const std::vector<Machine> machines = machines_of(file, arguments);
  const size_t total = requests.size() * machines.size();
  std::atomic<size_t> linked = 0;
  std::atomic<size_t> lost = 0;
  for (const bool recount : {false, true}) {
    Progress progress;
    for_each_in_parallel(total, arguments.jobs, [&](size_t number) {
      const Request& request = requests[number / machines.size()];
      Policy policy = Policy::from_settings(request.form);
      policy.no_link = false;
      policy.use_cache = true;
      policy.dry_run = recount;
      progress.begin(describe_kernel(file.index(), request.kernel), total);
      const Route route =
          link_request(file, request, machines[number % machines.size()], policy).second.route;
      if (route != Route::cache && route != Route::prelinked) ++(recount ? lost : linked);
    });
  }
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
