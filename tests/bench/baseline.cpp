// The baseline's first use, as hand-written glue does it: links the fatbins named on the command
// line with nvJitLink, its own cache on, then loads and launches. Prints the milliseconds.
// Given a cubin in place of the target and no fatbins, it only reads and loads: the floor.
#include <nvJitLink.h>

#include <fstream>
#include <sstream>
#include <string>

#include "problem.hpp"

namespace {

using bench::require;

std::string read(const char* path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string link(const char* target, const std::vector<std::string>& fatbins) {
  const char* options[] = {"-lto", target};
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
  return cubin;
}

}  // namespace

int main(int count, char** words) {
  bench::Problem problem(1024, 8, 1);
  std::vector<std::string> fatbins;
  for (int i = 3; i < count; ++i) fatbins.push_back(read(words[i]));
  const double time = bench::time_of([&] {
    const std::string cubin = count == 3 ? read(words[1]) : link(words[1], fatbins);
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
