// Runs a generated program's package on the GPU, once for each form and linker, and prints its
// results. Takes the package, its forms, and steps: "launch KERNEL axis=value", or the same with
// the name of a global to set in place of "launch".
#include <cuda_runtime_api.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <span>

#include <kernpack/kernpack.hpp>

#include "base/settings.hpp"
#include "base/text.hpp"

namespace {

using namespace kernpack;
using detail::split;

/// `took_lto` is set if a kernel's code was linked from LTO-IR.
std::string result_of(const char* path, Form form, std::span<char*> steps, bool& took_lto) {
  constexpr size_t bytes = 1024;
  void* out = nullptr;
  if (cudaMalloc(&out, bytes) != cudaSuccess || cudaMemset(out, 0, bytes) != cudaSuccess)
    return "there is no GPU";
  const Package package = Package::open(path);
  // Native code comes first anyway, and some kernels cannot have it.
  const KernelOptions options{.form = form == Form::native ? std::nullopt : std::optional(form)};
  for (const char* step : steps) {
    const auto words = split(step, ' ');
    std::vector<AxisValue> values;
    for (const std::string_view word : std::span(words).subspan(2))
      values.emplace_back(split(word, '=')[0], split(word, '=')[1]);
    const Kernel kernel = package.kernel(words[1], values, options);
    took_lto |= kernel.choice().form == Form::lto;
    if (words[0] == "launch") {
      kernel.launch({.shared_memory = 512}, out);
    } else {
      kernel.global<unsigned>(std::string(words[0])).write(1234);
    }
  }
  std::array<unsigned, 32> seen = {};
  const cudaError_t status = cudaMemcpy(seen.data(), out, sizeof seen, cudaMemcpyDeviceToHost);
  return status == cudaSuccess ? detail::join(seen, " ") : cudaGetErrorName(status);
}

}  // namespace

int main(int count, char** words) try {
  const std::span<char*> steps = std::span(words, count).subspan(3);
  std::map<Form, bool> took_lto;
  for (const bool by_driver : {false, true}) {
    if (by_driver) setenv("KERNPACK_NVJITLINK", "none", 1);
    for (const std::string_view name : split(words[2], ',')) {
      const Form form = *detail::parse_form(name);
      if (by_driver && took_lto[form]) continue;
      std::puts(detail::concat(name, by_driver ? " by the driver: " : ": ",
                               result_of(words[1], form, steps, took_lto[form]))
                    .c_str());
    }
  }
} catch (const Error& error) {
  std::puts(error.what());
  return 1;
}
