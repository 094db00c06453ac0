// Nearest-neighbour search with 2,592 possible kernels. With a GPU it runs every type, metric,
// filter and finish, from LTO-IR and from PTX, and compares with the CPU. Without one it links.
#include <cuda_fp16.h>
#include <cuda_runtime_api.h>

#include <chrono>
#include <cstdio>
#include <memory>
#include <random>
#include <stdexcept>
#include <vector>

#include <search/kernels.hpp>

#include "reference.hpp"

namespace {

using search::Filter;
using search::Finish;
using search::Metric;

constexpr size_t rows = 3000;
constexpr size_t dim = 24;
constexpr size_t queries = 3;
constexpr size_t k = 8;
constexpr size_t block = 256;
constexpr size_t tile = block * 4;
constexpr size_t tiles = (rows + tile - 1) / tile;

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

template <class T>
std::shared_ptr<T> to_device(const std::vector<T>& values) {
  void* memory = nullptr;
  require(cudaMalloc(&memory, values.size() * sizeof(T)) == cudaSuccess, "cudaMalloc failed");
  cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  cudaDeviceSynchronize();
  return {static_cast<T*>(memory), cudaFree};
}

template <class T>
std::vector<T> to_host(const std::shared_ptr<T>& values, size_t count, cudaStream_t stream) {
  std::vector<T> copy(count);
  cudaMemcpyAsync(copy.data(), values.get(), count * sizeof(T), cudaMemcpyDeviceToHost, stream);
  require(cudaStreamSynchronize(stream) == cudaSuccess, "the kernel failed");
  return copy;
}

struct Choice {
  Metric metric;
  Filter filter;
  Finish finish;
};

std::vector<Choice> every_choice() {
  std::vector<Choice> choices;
  for (const Metric metric :
       {Metric::l2, Metric::l1, Metric::linf, Metric::dot, Metric::hamming, Metric::canberra}) {
    for (const Filter filter : {Filter::none, Filter::bitset, Filter::range}) {
      for (const Finish finish : {Finish::identity, Finish::sqrt, Finish::complement}) {
        choices.push_back({metric, filter, finish});
      }
    }
  }
  return choices;
}

template <class T>
auto scan_for(Choice choice, kernpack::Form form) {
  return search::scan<T>({.block = block,
                          .items = 4,
                          .ascending = true,
                          .metric = choice.metric,
                          .filter = choice.filter,
                          .finish = choice.finish},
                         {.form = form});
}

template <class T>
class Problem {
 public:
  Problem() : data_(dim * rows), queries_(queries * dim), mask_((rows + 31) / 32) {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same data in each run
    for (T& value : data_) value = static_cast<T>(static_cast<float>(random() % 50));
    for (T& value : queries_) value = static_cast<T>(static_cast<float>(random() % 50));
    for (unsigned& word : mask_) word = random();
    mask_[0] = 500;
    mask_[1] = 2500;
  }

  /// Launches with `wanted` results for each block, and gives the distances and rows.
  template <class Scan>
  [[nodiscard]] auto run(const Scan& scan, int wanted, cudaStream_t stream) const {
    const auto data = to_device(data_);
    const auto query_data = to_device(queries_);
    const auto mask = to_device(mask_);
    const auto distances = to_device(std::vector<float>(queries * tiles * k));
    const auto found = to_device(std::vector<int>(queries * tiles * k));
    scan.launch({.grid = {tiles, queries}, .block = block, .stream = stream}, data.get(),
                query_data.get(), mask.get(), rows, dim, wanted, distances.get(), found.get());
    return std::pair(to_host(distances, queries * tiles * k, stream),
                     to_host(found, queries * tiles * k, stream));
  }

  void compare(Choice choice, const std::vector<float>& distances,
               const std::vector<int>& found) const {
    const auto close = [](float a, float b) {
      return std::abs(a - b) <= 1e-5F * (1 + std::abs(b));
    };
    for (size_t group = 0; group < queries * tiles; ++group) {
      std::vector<float> expected;
      const size_t first = group % tiles * tile;
      for (size_t row = first; row < std::min(first + tile, rows); ++row) {
        if (reference::filter(choice.filter, mask_, row))
          expected.push_back(distance(choice, group / tiles, row));
      }
      std::ranges::sort(expected);
      for (size_t i = 0; i < k; ++i) {
        const auto row = static_cast<size_t>(found[group * k + i]);
        require(close(distances[group * k + i], expected.at(i)),
                "a distance differs from the CPU's");
        require(row / tile == group % tiles && reference::filter(choice.filter, mask_, row) &&
                    close(distance(choice, group / tiles, row), expected[i]),
                "a row differs from the CPU's");
      }
    }
  }

 private:
  [[nodiscard]] float distance(Choice choice, size_t query, size_t row) const {
    float sum = 0;
    for (size_t column = 0; column < dim; ++column) {
      sum = reference::metric(choice.metric, sum, static_cast<float>(data_[column * rows + row]),
                              static_cast<float>(queries_[query * dim + column]));
    }
    return reference::finish(choice.finish, sum);
  }

  std::vector<T> data_, queries_;
  std::vector<unsigned> mask_;
};

template <class T>
void run_every_choice(const char* type, kernpack::Form form, cudaStream_t stream) {
  const std::vector<Choice> choices = every_choice();
  std::vector<kernpack::Kernel> kernels;
  kernels.reserve(choices.size());
  for (const Choice choice : choices) kernels.push_back(scan_for<T>(choice, form));
  kernpack::prefetch(kernels).get();

  const Problem<T> problem;
  for (const Choice choice : choices) {
    const auto [distances, found] = problem.run(scan_for<T>(choice, form), k, stream);
    problem.compare(choice, distances, found);
  }

  const auto scan = scan_for<T>(choices[0], form);
  const auto too_large = scan.template global<int>("search::k_too_large");
  require(too_large.read(stream) == 0, "k_too_large is set too early");
  static_cast<void>(problem.run(scan, block + 1, stream));
  require(too_large.read(stream) == 1, "k_too_large is not set");
  std::printf(
      "%s from %s: %zu kernels match the CPU, and k_too_large reads 1 when k is too large\n", type,
      std::string(name_of(scan.choice().form)).c_str(), choices.size());
}

void link_for_several_devices() {
  for (const kernpack::Capability device :
       {kernpack::Capability{7, 5}, {8, 6}, {9, 0}, {10, 0}, {12, 0}}) {
    const auto start = std::chrono::steady_clock::now();
    const auto hits = kernpack::counters().disk_cache_hits;
    const std::string cubin =
        scan_for<float>(every_choice()[0], kernpack::Form::lto).link_for(device);
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    std::printf("device %4s: %6zu bytes of machine code, %s in %.1f ms\n", device.name().c_str(),
                cubin.size(),
                kernpack::counters().disk_cache_hits > hits ? "from the cache" : "linked",
                time.count());
  }
  std::printf("There is no GPU, so nothing was launched.\n");
}

}  // namespace

int main() try {
  cudaStream_t stream = nullptr;
  if (cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) != cudaSuccess) {
    link_for_several_devices();
    return 0;
  }
  for (const kernpack::Form form : {kernpack::Form::lto, kernpack::Form::ptx}) {
    run_every_choice<float>("f32", form, stream);
    run_every_choice<__half>("f16", form, stream);
    run_every_choice<int8_t>("i8 ", form, stream);
    run_every_choice<uint8_t>("u8 ", form, stream);
  }
  cudaStreamDestroy(stream);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
