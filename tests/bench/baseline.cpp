// The baseline's first use, as hand-written glue does it: links the fatbins named on the command
// line with nvJitLink, its own cache on, then loads and launches. Prints the milliseconds.
#include <nvJitLink.h>

#include <fstream>
#include <iterator>
#include <string>

#include "problem.hpp"

int main(int count, char** words) {
  using bench::require;
  bench::Problem problem(1024, 8, 1);
  std::vector<std::string> fatbins;
  for (int i = 3; i < count; ++i) {
    std::ifstream file(words[i], std::ios::binary);
    fatbins.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
  }
  const double time = bench::time_of([&] {
    const char* options[] = {"-lto", words[1]};
    nvJitLinkHandle linker = nullptr;
    require(nvJitLinkCreate(&linker, 2, options) == NVJITLINK_SUCCESS, "nvJitLinkCreate");
    for (const std::string& fatbin : fatbins) {
      nvJitLinkAddData(linker, NVJITLINK_INPUT_FATBIN, fatbin.data(), fatbin.size(), "input");
    }
    require(nvJitLinkComplete(linker) == NVJITLINK_SUCCESS, "nvJitLinkComplete");
    size_t size = 0;
    nvJitLinkGetLinkedCubinSize(linker, &size);
    std::string cubin(size, '\0');
    nvJitLinkGetLinkedCubin(linker, cubin.data());
    nvJitLinkDestroy(&linker);
    cudaLibrary_t library = nullptr;
    cudaKernel_t kernel = nullptr;
    cudaLibraryLoadData(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0);
    require(cudaLibraryGetKernel(&kernel, library, words[2]) == cudaSuccess,
            "cudaLibraryGetKernel");
    const void* arguments[] = {
        &problem.data, &problem.data,      &problem.mask, &problem.rows, &problem.dim,
        &problem.k,    &problem.distances, &problem.found};  // NOLINT(bugprone-multi-level-implicit-pointer-conversion)
    cudaLaunchKernel(kernel, problem.grid(1024), 256, const_cast<void**>(arguments), 0, nullptr);
    require(cudaDeviceSynchronize() == cudaSuccess, "the launch");
  });
  std::printf("%g\n", time);
}
