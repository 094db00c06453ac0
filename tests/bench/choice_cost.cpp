// Prints the nanoseconds and the allocations of one choice: `requires`, and then the table. It
// takes the tuned ops package and a device's name, and gives the slowest of its kernels.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "call/call_plan.hpp"

namespace {

using namespace kernpack::detail;

size_t allocations = 0;

/// Sizes change from one call to the next, as they do in a service.
double nanoseconds(const CallPlan& plan, size_t& allocated) {
  constexpr int calls = 1'000'000;
  constexpr std::array<int, 5> all_rows = {1, 48, 700, 5000, 60'000};
  constexpr std::array<int, 3> widths = {256, 4096, 12'288};
  std::int64_t address = 256;
  std::int64_t rows = 0;
  std::int64_t width = 0;
  std::vector<const void*> arguments;
  for (const format::Parameter* each : plan.entry.parameters()) {
    const std::string_view name = view(each->name());
    arguments.push_back(name == "rows"                       ? &rows
                        : name == "width" || name == "pitch" ? &width
                                                             : &address);
  }
  std::array<double, 7> times = {};
  [[maybe_unused]] volatile size_t chosen = 0;
  const size_t before = allocations;
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    for (size_t i = 0; i < calls; ++i) {
      rows = all_rows[i % all_rows.size()];
      width = widths[i % widths.size()];
      chosen = plan.tuned(plan.first_fit(0, arguments.data()), arguments.data());
    }
    time =
        std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  }
  allocated += allocations - before;

  std::ranges::sort(times);
  return times[times.size() / 2] / calls;
}

}  // namespace

void* operator new(size_t size) {
  ++allocations;
  return std::malloc(size);
}

[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/) noexcept {
  std::free(memory);
}

int main(int /*count*/, char** words) {
  const PackageFile file(words[1]);
  const std::string_view device = words[2];
  double slowest = 0;
  size_t allocated = 0;
  for (std::uint32_t kernel = 0; kernel < file.index().kernels()->size(); ++kernel) {
    Request request = parse_request(file.index(), kernel, {{"type", "f16"}});
    request.is_call = true;
    CallPlan plan(file, request, {kernpack::Capability::parse(device.substr(0, device.find(' ')))});
    plan.use_tuning(device, {});
    slowest = std::max(slowest, nanoseconds(plan, allocated));
  }
  std::printf("%f %zu\n", slowest, allocated);
}
