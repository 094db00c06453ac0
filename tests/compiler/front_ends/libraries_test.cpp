// What the kernels of libraries such as CUTLASS and FlashInfer need.
#include "compiler/project.hpp"

namespace {

using Libraries = Project;

TEST_F(Libraries, TheLossOfSetmaxnregOutsideLtoIsReported) {
  write("k.cu", R"(__global__ void __launch_bounds__(384, 1) k(int* p) {
  if (threadIdx.x < 128) asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
  else asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
  p[threadIdx.x] = 1;
})");
  const std::string from_ptx = "may run slower when linked from PTX: 'setmaxnreg' ignored";
  EXPECT_THAT(build("kernels: {k: {sources: k.cu}}", "--arch 90a --forms lto,ptx,cubin"),
              AllOf(HasSubstr(from_ptx), HasSubstr("may run slower in the cubin form")));
  EXPECT_THAT(succeeds("link p.kernpack k --device 9.0 -o linked --form ptx"), HasSubstr(from_ptx));
  EXPECT_THAT(succeeds("link p.kernpack k --device 9.0 -o linked"), lacks("slower"));
}

TEST_F(Libraries, AnOpenSlotsHeaderMayMixCstdintAndLibcudacxx) {
  write("d.cuh",
        "#include <cstdint>\n#include <cuda/std/limits>\n__device__ ushort narrow();\n__device__ "
        "int f(int64_t);\n");
  write("k.cu", "__global__ void k(int64_t* p) { *p = f(*p); }");
  write("mine.cu", R"(#include <cuda/std/bit>
__device__ int f(cuda::std::int64_t x) { return cuda::std::popcount(std::uint64_t(x)) + 4004; })");
  EXPECT_THAT(build("sources: d.cuh\nkernels: {k: {sources: k.cu, uses: f}}\n"
                    "slots: {f: {function: f, signature: int(int64_t), open: true}}"),
              lacks("warning"));
  EXPECT_THAT(ptx_of("k --with f=mine.cu"), AllOf(HasSubstr("4004"), lacks("call")));
}

TEST_F(Libraries, AConstantOfEachVariantCanBeListedAsAGlobal) {
  write("k.cu", R"(template <int N> __device__ const int storage = N * 1001;
template <int N> __global__ void k() {})");
  build("axes: {n: [3, 4]}\nkernels: {k: {sources: k.cu, entry: k<$n>, globals: storage<$n>}}", "");
  EXPECT_THAT(ptx_of("k n=3"), AllOf(HasSubstr("3003"), lacks("4004")));
  EXPECT_THAT(link("k n=3 --form ptx"), HasSubstr("storageILi3E"));
}

/// After one link at -O0, nvJitLink reads this kernel's parameters through generic loads.
TEST_F(Libraries, NeitherABuildNorADumpChangesTheCodeOfALaterLink) {
  write("k.cu", R"(struct P { int a[8]; float* out; };
__global__ void k(const __grid_constant__ P p) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&p));
  *p.out = p.a[threadIdx.x];
})");
  build("architectures: 90\nkernels: {k: {sources: k.cu, prelink: all}}");
  const std::string fresh = link("k --form lto");
  EXPECT_TRUE(link("k") == fresh);
  set("KERNPACK_DUMP", path("dump"));
  EXPECT_TRUE(link("k --form lto") == fresh);
}

}  // namespace
