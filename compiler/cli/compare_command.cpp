// compare: builds a manifest, and sets some of its combinations beside plain nvcc's.
#include <sys/resource.h>

#include <algorithm>

#include "cli/compare_report.hpp"
#include "cli/planning.hpp"
#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "compare/comparison.hpp"
#include "compare/sampling.hpp"
#include "pack/index.hpp"
#include "step/details_writer.hpp"
#include "tools/parallel.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// Two runs of the optimiser differ by about this many percent for no reason that matters.
constexpr double default_tolerance = 2;

double cpu_seconds() {
  double seconds = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval time : {usage.ru_utime, usage.ru_stime})
      seconds += static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  }
  return seconds;
}

std::vector<Request> requests_of(const PackageFile& file, const Arguments& arguments,
                                 Capability device) {
  const format::Index& index = file.index();
  std::vector<Request> requests;
  for (std::uint32_t kernel = 0; kernel < index.kernels()->size(); ++kernel) {
    if (!arguments.kernel.empty() && kernel != find_kernel(index, arguments.kernel)) continue;
    std::ranges::move(sample_requests(file, kernel, choices_of(index, kernel, arguments), device,
                                      arguments.samples),
                      std::back_inserter(requests));
  }
  if (requests.empty())
    throw Failure(concat("kernpack: error: nothing that was asked for is offered for device ",
                         device.name(), '\n'));
  return requests;
}

/// A mistake in the names should not have to wait for the build.
void check_names(const Plan& plan, const Arguments& arguments) {
  if (arguments.kernel.empty()) return;
  const std::string bytes = serialise(make_index(plan));
  const auto& index = *flatbuffers::GetRoot<format::Index>(bytes.data());
  choices_of(index, find_kernel(index, arguments.kernel), arguments);
}

}  // namespace

void compare_command(const Arguments& arguments) {
  const BuildSettings settings = build_settings(arguments);
  const Toolkit toolkit(settings.nvcc, settings.host_compiler, settings.launcher);
  const Capability device = device_of(arguments);
  Build request{Diagnostics::of_file(arguments.file), toolkit,
                plan_settings(arguments, &toolkit, settings), settings, arguments.jobs};
  Diagnostics reported_later = request.manifest;
  const Plan plan = plan_package(reported_later, request.plan);
  check_names(plan, arguments);

  std::optional<Progress> progress(std::in_place);
  request.events = {print_diagnostics,
                    [&](std::string_view work, size_t total) { progress->begin(work, total); }};
  const double before = cpu_seconds();
  const std::string package = build(request);
  const double seconds = cpu_seconds() - before;
  const PackageFile file(package, arguments.file);
  const std::vector<Request> requests = requests_of(file, arguments, device);
  std::vector<Comparison> all(requests.size());
  progress.emplace();
  for_each_in_parallel(all.size(), arguments.jobs, [&](size_t i) {
    progress->begin("plain nvcc", all.size());
    all[i] = compare(request, plan, file, requests[i], device);
  });
  progress.reset();

  const double tolerance = arguments.fail_above.value_or(default_tolerance);
  std::map<std::uint32_t, std::vector<Comparison>> by_kernel;
  for (const Comparison& each : all) by_kernel[each.kernel].push_back(each);
  Report json = {{"package", file.name()},
                 {"device", device.name()},
                 {"bytes", package.size()},
                 {"seconds", to_hundredths(seconds)},
                 {"kernels", Report::array()}};
  for (const auto& [kernel, comparisons] : by_kernel)
    json["kernels"].push_back(comparisons_json(plan, file.index(), comparisons, tolerance));
  if (arguments.json) {
    print(json.dump(2, ' ', false, Report::error_handler_t::replace) + '\n');
  } else {
    print(concat("package ", file.name(), " on device ", device.name(), ": ",
                 counted(package.size(), "byte"), ", built in ", json["seconds"].dump(),
                 " s of CPU\n"));
    std::ranges::for_each(json["kernels"], print_comparisons);
  }
  const size_t worse =
      std::ranges::count_if(all, [&](const Comparison& each) { return each.excess() > tolerance; });
  if (arguments.fail_above && worse > 0) {
    throw Failure(concat("kernpack: error: ", worse, " of ", counted(all.size(), "combination"),
                         worse == 1 ? " is" : " are", " more than ", Report(tolerance).dump(),
                         "% above plain nvcc\n"));
  }
}

}  // namespace kernpack::compiler
