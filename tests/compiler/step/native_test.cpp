// The native form gives nvcc's own machine code, and needs no linker.
#include "compiler/beside_nvcc.hpp"

namespace {

using kernpack::detail::concat;
using testing::ContainsRegex;

class Native : public BesideNvcc {
 protected:
  Native() {
    set("KERNPACK_NVJITLINK", "none");
    write("k.cu", R"(#include <cstdio>
__constant__ float unused[24];
__constant__ double weights[8];
__device__ int before, counter;
__device__ __noinline__ float slow(float x) { return sinf(x) / (x + 3); }
__global__ void other(float* p) { printf("%f", unused[before]); }
template <int N> __global__ void k(float* p) {
  float sums[8 * N];
  for (int i = 0; i < 8 * N; ++i) sums[i] = p[i] * p[i + 1] + weights[i % 8];
  for (int i = 0; i < 8 * N; ++i) p[i] = slow(sums[i]) * sums[8 * N - 1 - i];
  if (atomicAdd(&counter, 1) == 7) printf("%d", N);
})");
  }

  const std::string two = "axes: {n: [1, 4]}\nkernels:\n  k: {sources: k.cu, entry: k<$n>, ";
  const std::string both = "#include \"k.cu\"\nvoid* every[] = {(void*)k<1>, (void*)k<4>};";
};

TEST_F(Native, HasNvccsInstructionsOnEachArchitecture) {
  build(two + "}", "--forms native --arch 75-real,120");
  set("KERNPACK_NO_LINK", "1");
  for (const std::string device : {"75", "120"}) {
    const std::string plain = plain_cubin(both, "-arch=sm_" + device);
    EXPECT_TRUE(same_code("k n=1", plain, "kILi1E", device)) << device;
    EXPECT_TRUE(same_code("k n=4", plain, "kILi4E", device)) << device;
  }
  EXPECT_THAT(link("k n=1", "7.5"), AllOf(lacks("kILi4E"), lacks("other")));
}

TEST_F(Native, TakesEachOptionAsNvccTakesItsFlag) {
  const std::pair<const char*, const char*> pairs[] = {
      {"max_registers: 24, fma: false", "-maxrregcount=24 -fmad=false"},
      {"nvcc_flags: --use_fast_math, lineinfo: true", "--use_fast_math -lineinfo"},
      {"ptxas_flags: [-dlcm=cg]", "-Xptxas -dlcm=cg"},
      {"opt: 1", "-Xcicc -O1 -Xptxas -O1"}};
  const std::string without = instructions(plain_cubin(both), "kILi4E");
  for (const auto& [option, flag] : pairs) {
    build(concat(two, "options: {", option, "}}"), "--forms native --arch 90-real");
    const std::string plain = plain_cubin(both, concat("-arch=sm_90 ", flag));
    EXPECT_TRUE(same_code("k n=4", plain, "kILi4E")) << option;
    EXPECT_FALSE(instructions(plain, "kILi4E") == without) << option;
  }
}

TEST_F(Native, FunctionsThatAreCalledKeepNvccsOrder) {
  write("k.cu", R"(__device__ float late(float);
__device__ int odd(int n, float* p);
__device__ int even(int n, float* p) { return n < 2 ? p[n] : odd(n - 1, p) + odd(n - 2, p + 1); }
__device__ int odd(int n, float* p) { return n < 2 ? p[0] : even(n - 1, p) * even(n - 3, p); }
extern "C" __device__ __noinline__ float plain(float x) { return sinf(x); }
__device__ float (*const chosen[])(float) = {late, plain};
template <int N> __device__ __noinline__ double deep(double x) { return pow(x, N + 0.5); }
template <int N> __global__ void k(float* p) { *p = chosen[even(p[1], p) % 2](deep<N>(p[2])); }
__device__ __noinline__ float late(float x) { return 3 / x; })");
  // With recursion, ptxas's code for a kernel depends on the other kernels of its file.
  const std::string alone = "#include \"k.cu\"\nvoid* one = (void*)k<4>;";
  for (const std::string level : {"1", "3"}) {
    build(concat("kernels: {k: {sources: k.cu, entry: k<4>, options: {opt: ", level, "}}}"),
          "--forms native --arch 90-real");
    const std::string flags = concat("-arch=sm_90 -Xcicc -O", level, " -Xptxas -O", level);
    EXPECT_TRUE(same_code("k", plain_cubin(alone, flags), "_Z1kILi4E")) << level;
  }
  build(two + "}", "--forms native --arch 90-real");
  EXPECT_TRUE(same_code("k n=4", plain_cubin(alone), "_Z1kILi4E"));
}

TEST_F(Native, AFunctionThatSiblingsCallDifferentlyIsAsInTheirCommonFile) {
  write("k.cu", "template <int N> __global__ void k(double* p) { *p = pow(*p, N + 0.5); }");
  build(two + "options: {opt: 1}}", "--forms native --arch 90-real");
  const std::string plain = plain_cubin(both, "-arch=sm_90 -Xcicc -O1 -Xptxas -O1");
  EXPECT_TRUE(same_code("k n=4", plain, "_Z1kILi4E"));
}

TEST_F(Native, ListedVariablesOfNamespacesKeepTheirPlaces) {
  const std::string source = R"(__device__ int outer;
namespace n { __device__ int first, second; __constant__ int early[5], late[3]; }
namespace { __device__ int hidden; }
__global__ void k(int* p) { *p = outer++ + n::first++ * n::second++ + n::early[*p] * n::late[*p] + hidden++; })";
  write("k.cu", source);
  for (const std::string forms : {"native", "lto,native"}) {
    build("kernels: {k: {sources: k.cu, globals: [hidden, n::late, n::second]}}",
          "--arch 90-real --forms " + forms);
    EXPECT_TRUE(same_code("k", plain_cubin(source), "_Z1k")) << forms;
  }
}

TEST_F(Native, KeepsSetmaxnreg) {
  const std::string source = R"(__global__ __launch_bounds__(384, 1) void k(int* p) {
  if (threadIdx.x < 128) asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
  else asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
  *p = 1;
})";
  write("k.cu", source);
  EXPECT_THAT(build("kernels: {k: {sources: k.cu}}", "--forms native --arch 90a"),
              lacks("setmaxnreg"));
  EXPECT_TRUE(same_code("k", plain_cubin(source, "-arch=sm_90a"), "_Z1k"));
}

TEST_F(Native, RealIsMachineCodeAndVirtualIsPtx) {
  build(two + "}", "--forms native --arch 75-real,80-virtual,90");
  EXPECT_THAT(explained("k n=1", "7.5"), ContainsRegex("sm_75 +native +chosen"));
  EXPECT_THAT(explained("k n=1", "8.6"), ContainsRegex("sm_80 +native \\(driver\\) +chosen"));
  EXPECT_THAT(explained("k n=1", "9.0"), ContainsRegex("sm_90 +native +chosen"));
  EXPECT_THAT(explained("k n=1", "12.0"), ContainsRegex("sm_90 +native \\(driver\\) +chosen"));
  EXPECT_THAT(link("k n=1", "8.0"), AllOf(HasSubstr(".target sm_80"), lacks("kILi4E")));
  EXPECT_THAT(fails("link p.kernpack k n=1 --device 8.0 --emit cubin -o x"),
              HasSubstr("only native PTX"));
  EXPECT_THAT(succeeds("verify p.kernpack --all"), HasSubstr("8 images intact"));
  succeeds("strip p.kernpack --arch 75 -o p.kernpack");
  EXPECT_THAT(fails("explain p.kernpack k n=1 --device 8.0"), HasSubstr("machine code for sm_75"));
}

TEST_F(Native, PrelinkAddsMachineCodeForSomeVariants) {
  build(two + "prelink: {arch: 90, n: 4}}", "--forms native --arch 80-virtual");
  EXPECT_TRUE(same_code("k n=4", plain_cubin(both, "-arch=compute_80 -code=sm_90"), "kILi4E"));
  set("KERNPACK_NO_LINK", "1");
  EXPECT_THAT(fails("link p.kernpack k n=1 --device 9.0 -o x"),
              AllOf(HasSubstr("needs assembling"), HasSubstr("prelink:")));
}

TEST_F(Native, FinishedCodeWinsAndThenNative) {
  set("KERNPACK_NVJITLINK", std::nullopt);
  build(two + "}", "--forms lto,native --arch 80");
  EXPECT_THAT(explained("k n=1", "8.6"), ContainsRegex("sm_80 +native +chosen"));
  EXPECT_THAT(explained("k n=1", "9.0"), ContainsRegex("sm_80 +native \\(driver\\) +chosen"));
  EXPECT_THAT(explained("k n=1 --form lto", "8.6"), ContainsRegex("sm_80 +lto +chosen"));
}

TEST_F(Native, FormsDifferByKernelAndByCase) {
  set("KERNPACK_NVJITLINK", std::nullopt);
  build(two +
            "cases: [{when: {arch: 90}, forms: native}, {when: {n: 4}, forms: ptx}]}\n"
            "  other: {sources: k.cu, forms: native}",
        "--forms lto --arch 80,90");
  EXPECT_THAT(explained("k n=1", "9.0"), ContainsRegex("sm_90 +native +chosen"));
  EXPECT_THAT(explained("k n=1", "8.0"), ContainsRegex("sm_80 +lto +chosen"));
  EXPECT_THAT(explained("k n=4", "8.0"), ContainsRegex("sm_80 +ptx +chosen"));
  EXPECT_THAT(explained("other", "8.0"), ContainsRegex("sm_80 +native +chosen"));
}

TEST_F(Native, StaticKernelsAndGlobalsHaveOneNameInEveryForm) {
  set("KERNPACK_NVJITLINK", std::nullopt);
  write("k.cu",
        "namespace { __device__ int seen; }\nstatic __global__ void k(int* p) { *p = ++seen; }");
  build("kernels: {k: {sources: k.cu, globals: seen}}", "--forms lto,ptx,native --arch 90");
  for (const std::string form : {"native", "lto", "ptx"})
    EXPECT_THAT(link("k --form " + form), HasSubstr("4seen")) << form;
}

TEST_F(Native, WhatCannotBeAssembledFailsTheBuild) {
  write("k.cu",
        "__device__ int f();\n__global__ void k(int* p) { *p = f(); }\n"
        "__global__ void big(int* p) { __shared__ int s[20000]; s[*p] = 1; *p = s[p[1]]; }");
  for (const std::string flags :
       {"--forms native --arch 90-real", "--forms native --arch 90-virtual"}) {
    EXPECT_THAT(build_error("kernels: {k: {sources: k.cu}}", flags),
                AllOf(HasSubstr("m.yaml:2:"), HasSubstr("uses")));
    EXPECT_THAT(build_error("kernels: {big: {sources: k.cu}}", flags),
                HasSubstr("too much shared data"));
  }
}

TEST_F(Native, AFormThatIsMisspeltIsNamed) {
  EXPECT_THAT(build_error(two + "forms: nativ}"),
              AllOf(HasSubstr("m.yaml:4:"), HasSubstr("native")));
  EXPECT_THAT(build_error(two + "cases: {when: {n: 1}, forms: []}}"),
              HasSubstr("`forms` is empty"));
}

class NativeSlots : public BesideNvcc {
 protected:
  NativeSlots() {
    write("d.cuh", "template <class T> __device__ T op(T);");
    write("s.cuh",
          "template <int M, class T> __device__ T power(T x) { for (int i = 1; i < M; ++i) x *= x "
          "+ i; return x; }");
    write("k.cu",
          "template <class T> __global__ void k(T* p) { p[threadIdx.x] = op(p[0]) + op(p[1]); }");
  }

  static std::string manifest(const std::string& kernel, const std::string& slot = "") {
    return concat(
        "sources: d.cuh\naxes: {m: [2, 5]}\nkernels: {k: {sources: k.cu, entry: k<float>, uses: "
        "op, ",
        kernel,
        "}}\nslots: {op: {sources: s.cuh, function: op<float>, signature: float(float), impl: "
        "'power<$m, float>', ",
        slot, "}}");
  }

  [[nodiscard]] std::string with_power(int m) const {
    return plain_cubin(
        concat("#include \"s.cuh\"\ntemplate <class T> __device__ T op(T x) { return power<", m,
               ">(x); }\n#include \"k.cu\"\nvoid* every = (void*)k<float>;"));
  }
};

TEST_F(NativeSlots, APrelinkedCombinationIsAPlainTemplateAndTheRestAreLinked) {
  build(manifest("prelink: {m: 5}"), "--forms lto,native --arch 90");
  EXPECT_THAT(explained("k m=5"), ContainsRegex("sm_90 +native +chosen"));
  EXPECT_TRUE(same_code("k m=5", with_power(5), "_Z1k"));
  EXPECT_THAT(explained("k m=2"), ContainsRegex("sm_90 +lto +chosen"));
}

TEST_F(NativeSlots, AloneItNeedsEveryCombinationPrelinked) {
  EXPECT_THAT(build_error(manifest("prelink: {m: 5}"), "--forms native --arch 90"),
              AllOf(HasSubstr("m=2"), HasSubstr("prelink: all")));
  build(manifest("prelink: all"), "--forms native --arch 90");
  set("KERNPACK_NVJITLINK", "none");
  EXPECT_TRUE(same_code("k m=2", with_power(2), "_Z1k"));
  succeeds("verify p.kernpack --all");
  EXPECT_THAT(succeeds("list p.kernpack"), AllOf(lacks(" lto"), lacks(" ptx")));
}

TEST_F(NativeSlots, AHeaderWithoutAGuardIsRefusedWithTheReason) {
  write("open.cuh", "inline __device__ int twice(int x) { return 2 * x; }");
  write("a.cu",
        "#include \"open.cuh\"\n__device__ int f(int);\n"
        "__global__ void k(int* p) { *p = f(twice(*p)); }");
  write("b.cu", "#include \"open.cuh\"\n__device__ int f(int);");
  const std::string text =
      "kernels: {k: {sources: a.cu, uses: s, prelink: all}}\n"
      "slots: {s: {sources: b.cu, function: f, signature: int(int), impl: twice}}";
  EXPECT_THAT(build_error(text, "--forms lto,native --arch 90"),
              AllOf(HasSubstr("already been defined"), HasSubstr("its slots as one file")));
  build(text, "--forms lto --arch 90");
}

TEST_F(NativeSlots, WhatTheOtherPartsWouldChangeIsRefused) {
  const auto built_with = [&](const std::string& helper, const std::string& kernel_start,
                              const std::string& options = "") {
    write("h.cuh", "#pragma once\n#ifndef STEP\n#define STEP 1\n#endif\n" + helper);
    write("a.cu", kernel_start +
                      "#include \"h.cuh\"\n__device__ int f(int);\n"
                      "__global__ void k(int* p) { *p = f(next(*p)); }");
    write("b.cu", "#include \"h.cuh\"\n__device__ int f(int);");
    return concat("forms: [lto, native]\nkernels: {k: {sources: a.cu, uses: s, prelink: all, ",
                  options,
                  "}}\nslots: {s: {sources: b.cu, function: f, signature: int(int), impl: next}}");
  };
  const std::string by_value =
      "static __device__ int next(int x) { return [=] { return x + STEP; }(); }";
  const std::string by_type =
      "struct Row { int all[STEP]; };\n"
      "static __device__ int next(int x) { Row r[2] = {{{1}}, {{2}}}; return ((int*)r)[x]; }";
  EXPECT_THAT(build_error(built_with(by_value, "#define STEP 2\n"), "--arch 90"),
              HasSubstr("slot 's' would get another 'next(int)"));
  EXPECT_THAT(build_error(built_with(by_value, "", "options: {defines: {STEP: 2}}"), "--arch 90"),
              HasSubstr("slot 's' would get another 'next(int)"));
  EXPECT_THAT(build_error(built_with(by_type, "#define STEP 2\n"), "--arch 90"),
              HasSubstr("slot 's' would get another '"));
  build(built_with(by_value, "", "options: {defines: {UNSEEN: 2}}"), "--arch 90");
  EXPECT_THAT(explained("k"), ContainsRegex("sm_90 +native +chosen"));
}

TEST_F(NativeSlots, AnEntryOrImplThatWouldNameAnotherInstanceIsRefused) {
  write("h.cuh", R"(#pragma once
#ifndef STEP
#define STEP 1
#endif
constexpr int step = STEP;
__device__ int f(int);
template <int N = STEP> __device__ int next(int x) { return x + N; }
template <int N> __device__ void work(int* p) { *p = f(*p) * N; }
template <int N> __global__ void k(int* p) { work<N>(p); })");
  const auto text = [](const std::string& kernel, const std::string& slot) {
    return concat("forms: [lto, native]\naxes: {m: [1, 2]}\n",
                  "kernels: {k: {sources: h.cuh, uses: s, prelink: all, ", kernel, "}}\n",
                  "slots: {s: {sources: h.cuh, function: f, signature: int(int), ", slot, "}}");
  };
  const std::string other = ", options: {defines: {STEP: 7}}";
  for (const std::string impl : {"next<>", "next<step>", "next<STEP + $m>"}) {
    EXPECT_THAT(build_error(text("entry: k<3>" + other, "impl: " + impl), "--arch 90"),
                HasSubstr("slot 's' would get another 'next<"))
        << impl;
  }
  EXPECT_THAT(build_error(text("entry: k<step>", "impl: next<$m>" + other), "--arch 90"),
              HasSubstr("kernel 'k' would get another 'k<step>'"));
  const std::string body = "body: work<step>, signature: void(int*)";
  EXPECT_THAT(build_error(text(body, "impl: next<$m>" + other), "--arch 90"),
              HasSubstr("kernel 'k' would get another 'work<step>'"));
  build(text(body + other, "impl: next<$m>"), "--arch 90");
  build(text(body + other, "impl: next<$m>"), "--arch 90 --nvcc-flag=-G");
  build(text("entry: k<step>" + other, "impl: next<$m>"), "--arch 90");
  EXPECT_THAT(explained("k m=2"), ContainsRegex("sm_90 +native +chosen"));
}

TEST_F(NativeSlots, LaunchAttributesAndGlobalsThatASlotWouldChangeAreRefused) {
  write("s.cu", "__device__ int f(int);\n__device__ int same(int x) { return x; }");
  write("k.cu", R"(#ifndef N
#define N 64
#endif
__device__ int f(int);
template <int M> __device__ int g = M;
__device__ void work(int* p) { *p = f(*p); }
__global__ void __launch_bounds__(N, 2) bounded(int* p) { work(p); }
__global__ void __maxnreg__(N) limited(int* p) { work(p); }
__global__ void __cluster_dims__(N / 64, 1, 1) clustered(int* p) { work(p); }
__global__ void plain(int* p) { work(p); })");
  for (const auto& [kernel, name] : {
           std::pair("entry: bounded", "bounded"),
           {"entry: limited", "limited"},
           {"entry: clustered", "clustered"},
           {"body: work, signature: void(int*), launch_bounds: N", "work"},
           {"entry: plain, globals: [g<N>]", "g<N>"},
       }) {
    const std::string start =
        concat("forms: [lto, native]\nkernels: {k: {sources: k.cu, uses: s, prelink: all, ", kernel,
               "}}\nslots: {s: {sources: s.cu, function: f, signature: int(int), impl: same, ");
    EXPECT_THAT(build_error(start + "options: {defines: {N: 128}}}}", "--arch 90"),
                HasSubstr(concat("kernel 'k' would get another '", name, "'")));
    build(start + "options: {defines: {N: 64}}}}", "--arch 90");
    std::filesystem::remove(path("p.kernpack"));
  }
}

TEST_F(NativeSlots, WhatCannotCompileTogetherIsPrelinkedFromAnotherForm) {
  const std::string clashing =
      manifest("prelink: all, options: {defines: {X: 1}}", "options: {defines: {X: 2}}");
  EXPECT_THAT(build_error(clashing, "--forms native --arch 90"),
              HasSubstr("the define X another value"));
  EXPECT_THAT(build(clashing, "--forms lto,native --arch 90"),
              HasSubstr("warning: kernel 'k' is prelinked from its other forms"));
  EXPECT_THAT(explained("k m=2"), ContainsRegex("sm_90 +prelinked +chosen"));
}

}  // namespace
