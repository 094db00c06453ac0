// Code that is built for an older architecture than its device's says so.
#include "code/elf.hpp"
#include "compiler/project.hpp"
#include "facts/architecture_tests.hpp"

namespace {

using OlderCode = Project;
using testing::Pair;

TEST(ArchitectureTests, AreFoundInEachSpelling) {
  EXPECT_THAT(
      kernpack::compiler::find_architecture_tests({{"a.h", "#define AMPERE 800\n"}, {"k.cu", R"(
#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__ >= AMPERE)
#if 860 <= __CUDA_ARCH__ || \
    __CUDA_ARCH__ > 880
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
NV_IF_TARGET(NV_PROVIDES_SM_100, (x))
#if __CUDA_ARCH_FAMILY_SPECIFIC__ == 1200
// __CUDA_ARCH__ >= 1100
const char* text = "__CUDA_ARCH__ >= 1210"; int n = __CUDA_ARCH__ + 700;)"}}),
      testing::UnorderedElementsAre(Pair("80", "k.cu:2"), Pair("86", "k.cu:3"),
                                    Pair("89", "k.cu:4"), Pair("90a", "k.cu:5"),
                                    Pair("100", "k.cu:6"), Pair("120f", "k.cu:7")));
}

TEST_F(OlderCode, ATestForAnArchitectureThatIsNotBuiltDrawsAWarning) {
  write("h.cuh",
        "#include <cuda_bf16.h>\n#if __CUDA_ARCH__ >= 900\n#elif __CUDA_ARCH__ < 700\n#endif\n");
  write("k.cu", "#include \"h.cuh\"\n__global__ void k() {}");
  EXPECT_THAT(build("kernels: {k: {sources: k.cu}}"),
              AllOf(HasSubstr("m.yaml:2:11: warning: the sources of kernel 'k' test for sm_90, but "
                              "it is built for 75"),
                    HasSubstr("h.cuh:2 tests for sm_90"), lacks("sm_80")));
  EXPECT_THAT(build("kernels: {k: {sources: k.cu}}", "--forms lto --arch 75,90a --header p.hpp"),
              lacks("warning"));
  write("main.cpp", R"(#include "p.hpp"
using kernpack::Architecture;
static_assert(p::built_architectures.size() == 2 && p::built_architectures[0] == Architecture{75} &&
              p::built_architectures[1] == Architecture{90, Architecture::Kind::specific});)");
  output_of(run({KERNPACK_CXX, "-std=c++17", "-fsyntax-only",
                 std::string("-I") + KERNPACK_SOURCE + "/runtime/include", "main.cpp"}),
            true);
}

TEST_F(OlderCode, AProjectsCopyOfTheToolkitsLibrariesIsNotItsOwnSource) {
  write("vendor/cub/cub/agent.cuh", "#if __CUDA_ARCH__ >= 900\n#endif\n");
  write("k.cu", "#include \"vendor/cub/cub/agent.cuh\"\n__global__ void k() {}");
  EXPECT_THAT(build("kernels: {k: {sources: k.cu}}"), HasSubstr("agent.cuh:1 tests for sm_90"));
  write("vendor/cub/cub/version.cuh", "");
  EXPECT_THAT(build("kernels: {k: {sources: k.cu}}"), lacks("warning"));
}

TEST_F(OlderCode, TheToolkitIsFoundBehindAScriptThatStartsNvcc) {
  write("tools/bin/nvcc", std::string("#!/bin/sh\nexec '") + KERNPACK_NVCC + "' \"$@\"\n");
  std::filesystem::permissions(path("tools/bin/nvcc"), std::filesystem::perms::owner_all);
  write("k.cu", "#include <cuda_fp8.h>\n__global__ void k() {}");
  EXPECT_THAT(build("kernels: {k: {sources: k.cu}}", "--nvcc tools/bin/nvcc"), lacks("warning"));
}

TEST_F(OlderCode, LoweringACubinsArchitectureGivesWhatNvccWritesForTheOlderOne) {
  write("k.cu", "__global__ void k(int* p) { *p = 1; }");
  nvcc("-cubin -gencode arch=compute_75,code=sm_90 k.cu -o old.cubin");
  nvcc("-cubin -gencode arch=compute_90,code=sm_90 k.cu -o new.cubin");
  std::string cubin = read("new.cubin");
  ASSERT_TRUE(cubin != read("old.cubin"));
  kernpack::detail::lower_virtual_architecture(cubin, {75});
  EXPECT_TRUE(cubin == read("old.cubin"));

  build("kernels: {k: {sources: k.cu}}");
  cubin = link("k");
  kernpack::detail::lower_virtual_architecture(cubin, {75});
  EXPECT_TRUE(cubin == read("linked"));
}

}  // namespace
