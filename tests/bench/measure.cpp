// kernpack's side of each measurement at run time. The first argument names one, and each prints
// its numbers on one line. KERNPACK_PACKAGE_PATH chooses the package.
#include <atomic>
#include <new>
#include <string>
#include <thread>

#include <search/kernels.hpp>

#include "problem.hpp"

namespace {

using bench::median;
using bench::Problem;
using bench::time_of;
using search::Filter;
using search::Finish;
using search::Metric;

thread_local size_t allocations = 0;

struct Combination {
  const char* type;
  int block, items;
  const char *ascending, *metric, *filter, *finish;
  void (*plain)(const Problem&);
};

}  // namespace

// Declares the plain templates, and lists them in `combinations`. The first is `reference`.
#include "combinations.inc"

void* operator new(size_t size) {
  ++allocations;
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

namespace {

template <class... Options>
auto reference(long long block, const Options&... options) {
  return search::scan<float>({.block = block,
                              .items = 4,
                              .ascending = true,
                              .metric = Metric::l2,
                              .filter = Filter::bitset,
                              .finish = Finish::sqrt},
                             options...);
}

void launch(const kernpack::Kernel& scan, const Problem& problem, int block = 256, int items = 4) {
  scan.launch({.grid = problem.grid(block * items), .block = block}, problem.data, problem.data,
              problem.mask, problem.rows, problem.dim, problem.k, problem.distances, problem.found);
}

template <class Launch>
double time_launches(int count, const Launch& launch_once) {
  return time_of([&] {
           for (int i = 0; i < count; ++i) launch_once();
           bench::require(cudaDeviceSynchronize() == cudaSuccess, "a launch");
         }) /
         count;
}

/// The medians of two launches' times, taken in turns.
template <class First, class Second>
void print_pair(int rounds, int count, const First& first, const Second& second) {
  std::vector<double> times[2];
  for (int round = 0; round < rounds; ++round) {
    times[0].push_back(time_launches(count, first));
    times[1].push_back(time_launches(count, second));
  }
  std::printf("%g %g ", median(times[0]), median(times[1]));
}

void first_use(bool instant) {
  const Problem problem(1024, 8, 1);
  std::printf("%g", time_launches(1, [&] {
                launch(reference(256, kernpack::KernelOptions{.instant_start = instant}), problem);
              }));
}

void kernel_times() {
  const Problem problem(1 << 18, 128, 16);
  for (const Combination& each : combinations) {
    const auto scan = search::package().kernel("scan", {{"type", each.type},
                                                        {"block", each.block},
                                                        {"items", each.items},
                                                        {"ascending", each.ascending},
                                                        {"metric", each.metric},
                                                        {"filter", each.filter},
                                                        {"finish", each.finish}});
    print_pair(
        11, 5, [&] { launch(scan, problem, each.block, each.items); },
        [&] { each.plain(problem); });
  }
}

/// The instant kernel, and then what look-ups give once the LTO link is done, against the template.
void instant_stages() {
  const Problem problem(1 << 18, 128, 16);
  const kernpack::KernelOptions options{.instant_start = true};
  const auto quick = reference(256, options);
  while (reference(256, options).choice().form != kernpack::Form::lto) std::this_thread::yield();
  for (const auto& scan : {quick, reference(256, options)}) {
    print_pair(11, 5, [&] { launch(scan, problem); }, [&] { combinations[0].plain(problem); });
  }
}

void launch_cost() {
  const Problem problem(1024, 1, 1);
  Problem refused = problem;
  // With too large a k the kernel returns at once, so the launch is all that is timed.
  refused.k = 1000;
  print_pair(
      101, 2000, [&] { launch(reference(256), refused); }, [&] { combinations[0].plain(refused); });
}

void look_up_cost(bool with_threads) {
  constexpr int count = 20'000'000;
  std::atomic<size_t> allocated = 0;
  const auto nanoseconds = [&] {
    const volatile long long blocks[] = {128, 256};
    for (const long long block : blocks) reference(block);
    const size_t before = allocations;
    const double time = time_of([&] {
      for (int i = 0; i < count; ++i) reference(blocks[i & 1]);
    });
    allocated += allocations - before;
    return time * 1e6 / count;
  };
  std::printf("%g ", nanoseconds());
  if (!with_threads) return;
  std::vector<double> times(std::min(16U, std::thread::hardware_concurrency()));
  std::vector<std::thread> threads;
  threads.reserve(times.size());
  for (double& time : times) threads.emplace_back([&] { time = nanoseconds(); });
  for (std::thread& thread : threads) thread.join();
  std::printf("%g %zu", median(times), allocated.load());
}

/// A look-up and launch with a caller's source that is made anew each time, and with one that is
/// kept.
void callers_cost() {
  Problem refused(1024, 1, 1);
  refused.k = 1000;
  const auto code = [](const char* factor) {
    return kernpack::Code::source(
        std::string("__device__ float f(float sum, float a, float b) { return sum + a * b * ") +
            factor + "; }",
        "f");
  };
  const kernpack::Code kept = code("2");
  const auto launch_with = [&](const kernpack::Code& metric) {
    launch(reference(256, kernpack::KernelOptions{.slots = {{"metric", metric}}}), refused);
  };
  print_pair(21, 500, [&] { launch_with(code("3")); }, [&] { launch_with(kept); });
}

void prefetch_cost(bool in_parallel) {
  const Problem problem(1024, 1, 1);
  std::vector<kernpack::Kernel> kernels;
  kernels.reserve(64);
  for (int i = 0; i < 64; ++i) {
    kernels.push_back(search::scan<float>({.block = 256,
                                           .items = 4,
                                           .ascending = i < 54,
                                           .metric = static_cast<Metric>(i % 6),
                                           .filter = static_cast<Filter>(i / 6 % 3),
                                           .finish = static_cast<Finish>(i / 18 % 3)}));
  }
  std::printf("%g", time_of([&] {
                if (in_parallel) kernpack::prefetch(kernels).get();
                for (const auto& kernel : kernels) static_cast<void>(kernel.handle());
              }));
}

}  // namespace

int main(int count, char** words) try {
  const std::string name = count > 1 ? words[1] : "";
  if (name == "first" || name == "instant") first_use(name == "instant");
  if (name == "kernels") kernel_times();
  if (name == "stages") instant_stages();
  if (name == "launch") launch_cost();
  if (name == "callers") callers_cost();
  if (name == "look-up" || name == "look-up-alone") look_up_cost(name == "look-up");
  if (name == "prefetch" || name == "one-by-one") prefetch_cost(name == "prefetch");
  if (name == "open")
    std::printf("%g", time_of([&] { static_cast<void>(kernpack::Package::open(words[2])); }));
  return 0;
} catch (const kernpack::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
