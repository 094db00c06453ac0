// Runs the heavy workload from a package, and from plain templates in the same program:
//   attention first|first-plain|times POSITION PACKAGE [AXIS VALUE]...
// POSITION is that of the template in `family`, or for `times` in `shapes`. Prints milliseconds.
#include <cuda_runtime.h>

#include <cmath>
#include <optional>
#include <string>

#include <kernpack/kernpack.hpp>

#include "problem.hpp"

// Each is in a fatbin of its own.
extern const void* const family[];
extern const void* const shapes[];

namespace {

using bench::require;

class Inputs {
 public:
  Inputs(unsigned heads, int length) : heads_(heads), length_(length) {
    constexpr size_t most_numbers = 1024;
    std::vector<unsigned char> bytes((heads + length) * most_numbers * sizeof(float));
    // Whichever format reads these finds small, finite numbers.
    for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = 0x30 + i * 2654435761U % 4093 % 11;
    require(cudaMalloc(&data_, bytes.size()) == cudaSuccess, "cudaMalloc");
    cudaMemcpy(data_, bytes.data(), bytes.size(), cudaMemcpyHostToDevice);
    result_.resize(heads * most_numbers);
    require(cudaMalloc(&out_, result_.size() * sizeof(float)) == cudaSuccess, "cudaMalloc");
  }

  void launch(const kernpack::Kernel& kernel) const {
    kernel.launch({.grid = heads_, .block = threads}, static_cast<const float*>(data_), data_,
                  data_, out_, length_);
  }

  void launch(const void* kernel) {
    void* arguments[] = {&data_, &data_, &data_, &out_, &length_};
    require(cudaLaunchKernel(kernel, heads_, threads, arguments) == cudaSuccess, "a launch");
  }

  template <class Kernel>
  std::vector<float> result_of(const Kernel& kernel) {
    cudaMemset(out_, 0, result_.size() * sizeof(float));
    launch(kernel);
    cudaMemcpy(result_.data(), out_, result_.size() * sizeof(float), cudaMemcpyDeviceToHost);
    return result_;
  }

 private:
  static constexpr unsigned threads = 128;

  unsigned heads_;
  int length_;
  void* data_ = nullptr;
  float* out_ = nullptr;
  std::vector<float> result_;
};

template <class Launch>
double time_launches(int count, const Launch& launch) {
  return bench::time_of([&] {
           for (int i = 0; i < count; ++i) launch();
           require(cudaDeviceSynchronize() == cudaSuccess, "a launch");
         }) /
         count;
}

void print_times(const kernpack::Kernel& ours, const void* theirs) {
  Inputs inputs(1056, 2048);
  const std::vector<float> expected = inputs.result_of(theirs);
  const std::vector<float> found = inputs.result_of(ours);
  require(expected[0] != 0, "the template's result");
  for (size_t i = 0; i < found.size(); ++i)
    require(std::abs(found[i] - expected[i]) <= 1e-4F * std::abs(expected[i]),
            "the package's result");
  std::vector<double> times[2];
  for (int round = 0; round < 15; ++round) {
    times[0].push_back(time_launches(5, [&] { inputs.launch(ours); }));
    times[1].push_back(time_launches(5, [&] { inputs.launch(theirs); }));
  }
  std::printf("%g %g", bench::median(times[0]), bench::median(times[1]));
}

}  // namespace

int main(int count, char** words) try {
  require(count >= 4, "the arguments");
  const std::string measure = words[1];
  const int position = std::stoi(words[2]);
  std::vector<kernpack::AxisValue> values;
  for (int i = 4; i + 1 < count; i += 2) values.emplace_back(words[i], words[i + 1]);
  const auto kernel = [&] { return kernpack::Package::open(words[3]).kernel("attend", values); };
  if (measure == "times") {
    print_times(kernel(), shapes[position]);
    return 0;
  }
  Inputs inputs(1, 128);
  std::optional<kernpack::Kernel> kept;
  std::printf("%g", time_launches(1, [&] {
                measure == "first" ? inputs.launch(kept.emplace(kernel()))
                                   : inputs.launch(family[position]);
              }));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
