// A build does each piece of work once, and ships only what was asked for.
#include "compiler/project.hpp"

namespace {

using namespace kernpack::detail;

class Work : public Project {
 protected:
  /// How often the build runs nvcc for device code.
  [[nodiscard]] size_t compilations(const std::string& manifest, const std::string& flags) const {
    write("count", "#!/bin/sh\necho run >>'" + path("runs") + "'\nexec \"$@\"\n");
    std::filesystem::permissions(path("count"), std::filesystem::perms::owner_all);
    write("runs", "");
    build(manifest, flags + " --launcher ./count");
    return split(read("runs"), '\n').size();
  }
};

TEST_F(Work, OneRunOfNvccGivesEveryKernelOfASourceAsLtoIrAndPtx) {
  write("k.cu",
        "__global__ void one(int* p) { *p = 111; }\ntemplate <int N> __global__ void k(int* p) { "
        "*p = N; }");
  const std::string manifest =
      "axes: {n: [222, 333]}\nkernels: {one: {sources: k.cu}, k: {sources: k.cu, entry: k<$n>}}";
  EXPECT_EQ(compilations(manifest, "--forms native"), 1U);
  EXPECT_EQ(compilations(manifest, "--forms lto,ptx,cubin --arch 90"), 1U);
  EXPECT_THAT(ptx_of("one"), AllOf(HasSubstr(" 111;"), lacks(" 222;")));
  for (const std::string form : {"lto", "ptx", "cubin"})
    EXPECT_THAT(link("k n=333 --form " + form), AllOf(HasSubstr("kILi333E"), lacks("_Z3one")))
        << form;
}

TEST_F(Work, ASlotThatPassesStructsIsCompiledOnceForAllItsVariants) {
  write("d.cuh", R"(#include <cuda_fp16.h>
struct Node { Node* next; __half2 pair; float4 four; unsigned bits : 3; union { int a; float b; }; };
__device__ Node f(Node, const float2*);
template <int M> __device__ Node g(Node n, const float2* p) { n.a = p->x * M; return n; })");
  write("k.cu", "__global__ void k(Node* n, float2* p) { *n = f(*n, p); }");
  EXPECT_EQ(
      compilations("sources: d.cuh\naxes: {m: [1, 2, 3]}\nkernels: {k: {sources: k.cu, uses: f}}\n"
                   "slots: {f: {function: f, signature: 'Node(Node, const float2*)', impl: g<$m>}}",
                   "--forms lto,ptx"),
      2U);
}

TEST_F(Work, AnErrorInASharedUnitNamesItsOwnKernel) {
  write("k.cu", "__global__ void one() {}\n__global__ void two() {}");
  EXPECT_THAT(
      build_error(
          "kernels:\n  one: {sources: k.cu}\n  three: {sources: k.cu}\n  two: {sources: k.cu}"),
      AllOf(HasSubstr("m.yaml:4:"), HasSubstr("kernel 'three'")));
}

TEST_F(Work, KernelsThatOnlyHostCodeInstantiatesAreNotShipped) {
  write(
      "k.cu",
      R"(template <int N> __device__ float work(float x) { for (int i = 0; i < 9; ++i) x = x * N + sinf(x + i); return x; }
template <int N> __global__ void k(float* p) { *p = work<N>(*p); }
namespace { template <int N> __global__ void hidden(float* p) { *p = work<-N>(*p); } }
template __global__ void k<1000>(float*);
#ifndef NO_HOST
template <int N> void launch(float* p) { k<N><<<1, 1>>>(p); hidden<N><<<1, 1>>>(p); if constexpr (N > 0) launch<N - 1>(p); }
void all(float* p) { launch<100>(p); }
#endif)");
  const std::string manifest = "kernels: {k: {sources: k.cu, entry: k<7>}}";
  for (const std::string forms : {"--forms lto,ptx", "--forms native --arch 90"}) {
    build(manifest, forms + " -D NO_HOST");
    const size_t without = read("p.kernpack").size();
    build(manifest, forms);
    EXPECT_LT(read("p.kernpack").size(), without * 5 / 4) << forms;
    EXPECT_THAT(link("k"), HasSubstr("_Z1kILi7E")) << forms;
  }
}

}  // namespace
