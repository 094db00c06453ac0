// The manifest's features, built by the real nvcc and linked by the real nvJitLink.
#include "compiler/project.hpp"

namespace {

using Language = Project;

TEST_F(Language, NestedTemplateSlotsWithReferencesAreAllInlined) {
  write("d.cuh", R"(#pragma once
namespace ann {
struct Params { int offset[4]; };
template <class T, class A> __device__ A load(const T*& p, int n);
template <class A> __device__ void metric(A& sum, A x);
})");
  write("k.cuh", R"(namespace ann {
constexpr int threads = 96;
template <class T, class A> __device__ void body(const T* p, const Params& params, A* out) { *out = load<T, A>(p, params.offset[1]); }
})");
  write("s.cuh", R"(namespace ann {
template <class T, class A, int V> __device__ A load_impl(const T*& p, int n) { A s = 0; metric(s, A(p[n + V])); return s; }
template <class A> __device__ void metric_mul(A& sum, A x) { sum += x * 1001; }
template <class A> __device__ void metric_add(A& sum, A x) { sum += x + 2002; }
})");
  build(R"(sources: d.cuh
axes:
  type: {u8: {T: unsigned char, A: unsigned, v: [1, 777]}, i32: {T: int, A: int, v: 1}}
  m: [mul, add]
kernels:
  k: {sources: k.cuh, body: 'ann::body<$T, $A>', signature: 'void(const $T*, ann::Params, $A*)', launch_bounds: [ann::threads, 2], uses: load}
slots:
  load: {sources: s.cuh, function: 'ann::load<$T, $A>', signature: '$A(const $T*&, int)', impl: 'ann::load_impl<$T, $A, $v>', uses: metric}
  metric: {sources: s.cuh, function: ann::metric<$A>, signature: 'void($A&, $A)', impl: 'ann::metric_${m}<$A>'}
)",
        "");
  EXPECT_THAT(ptx_of("k type=u8 v=777 m=mul"),
              AllOf(HasSubstr("777"), HasSubstr("1001"), HasSubstr(".maxntid 96"), lacks("call")));
  EXPECT_THAT(ptx_of("k type=i32 v=1 m=add"),
              AllOf(HasSubstr("2002"), lacks("1001"), lacks("call")));
  EXPECT_THAT(fails("link p.kernpack k type=i32 v=777 m=add -o x --device 9.0"),
              HasSubstr("does not offer type=i32 with v=777"));
  EXPECT_THAT(succeeds("verify p.kernpack --all"), HasSubstr("trial links passed"));
}

TEST_F(Language, ABatchedVariantLinksToTheCodeOfOneCompiledAlone) {
  write("k.cuh",
        "__device__ float f(float);\ntemplate <int N> __global__ void k(float* p) { for (int i = "
        "0; i < N; ++i) p[i] = f(p[i + 1]); }\n");
  write("s.cuh",
        "__device__ float f(float);\ntemplate <int N> __device__ float g(float x) { return x > N ? "
        "1 / x : x * N; }\n");
  std::vector<std::string> cubins;
  for (const std::string values : {"[3, 4, 5]", "[4]"}) {
    build(kernpack::detail::concat(
        "axes: {n: ", values, ", m: ", values,
        "}\nkernels: {k: {sources: k.cuh, entry: k<$n>, uses: s}}\n"
        "slots: {s: {sources: s.cuh, function: f, signature: float(float), impl: g<$m>}}"));
    cubins.push_back(link("k n=4 m=4"));
  }
  EXPECT_TRUE(cubins[0] == cubins[1]);
}

TEST_F(Language, ThePtxOfAVariantHoldsNoOther) {
  write("k.cuh", "template <int N> __global__ void k(int* p) { *p = N; }\n");
  build("axes: {n: [11, 22]}\nkernels: {k: {sources: k.cuh, entry: k<$n>}}", "--forms ptx");
  EXPECT_THAT(link("k n=11"), AllOf(HasSubstr("_Z1kILi11E"), lacks("_Z1kILi22E")));
}

TEST_F(Language, MacroVariantsTakeAnyTextAsADefine) {
  write("k.cu",
        "template <class A, class B> struct P { B b; };\n__global__ void k(T* p) { p->b = N + "
        "sizeof(TEXT); }\n");
  build(
      "axes: {n: [1000, 2000]}\nkernels: {k: {sources: k.cu, options: {defines: {N: $n, T: 'P<int, "
      "int>', TEXT: '\"`a` $$b; c\"'}}}}");
  EXPECT_THAT(ptx_of("k n=2000"), HasSubstr("2010"));
}

TEST_F(Language, KernelsWhoseNamesContainEachOtherLinkAloneOnEveryRoute) {
  write("k.cu",
        "__device__ int f(int);\nextern \"C\" __global__ void search(int* p) { *p = 1; }\n"
        "extern \"C\" __global__ void search_p(int* p) { *p = f(*p); }\n");
  write("s.cuh", "__device__ int f(int);\n__device__ inline int g(int x) { return x + 1; }\n");
  build(
      "kernels: {search: {sources: k.cu}, search_p: {sources: k.cu, uses: s}}\n"
      "slots: {s: {sources: s.cuh, function: f, signature: int(int), impl: g}}",
      "");
  EXPECT_THAT(link("search --form lto"), lacks("search_p"));
  EXPECT_THAT(link("search --form ptx"), lacks("search_p"));
  EXPECT_THAT(link("search_p"), HasSubstr("search_p"));
}

TEST_F(Language, ListedGlobalsAreNeitherFoldedNorDropped) {
  write("k.cu",
        "__constant__ int c = 4242;\n__device__ int flag, unused;\nstatic __device__ int own;\n"
        "static __global__ void k(int* p) { *p = c; flag = 1; own = 2; }\n");
  build("kernels: {k: {sources: k.cu, globals: [c, flag, unused, own]}}", "");
  EXPECT_THAT(ptx_of("k"),
              AllOf(HasSubstr("[c]"), HasSubstr("[flag]"), HasSubstr("unused"), HasSubstr("own]")));
  link("k --form ptx");
}

TEST_F(Language, LinkedCodeIsInlinedAndLinkedOnceThroughADiamond) {
  write("k.cu",
        "__device__ int h(int);\n__global__ void a(int* p) { *p = h(*p); }\n__global__ void b(int* "
        "p) { *p = h(1); }\n");
  write("h.cu", "__device__ int h(int x) { return x * 3003; }\n");
  build(
      "kernels: {a: {sources: k.cu, link: h.cu, module: m}, b: {sources: k.cu, link: h.cu, module: "
      "m}}",
      "");
  EXPECT_THAT(ptx_of("a"), AllOf(HasSubstr("3003"), HasSubstr("_Z1bPi"), lacks("call")));
  succeeds("strip p.kernpack --arch 90 -o p.kernpack");
  link("b --form ptx");
}

TEST_F(Language, ASlotMayUseWhatTheKernelsSourceDefines) {
  write("k.cu",
        "__device__ int f();\n__device__ int table[2] = {1, 2};\n__device__ int h(int x) { return "
        "x; }\n__global__ void k(int* p) { *p = f(); }\n");
  write("s.cuh",
        "extern __device__ int table[2];\n__device__ int f(), h(int);\n__device__ inline int g() { "
        "return h(table[threadIdx.x]); }\n");
  build(
      "kernels: {k: {sources: k.cu, uses: s}}\nslots: {s: {sources: s.cuh, function: f, signature: "
      "int(), impl: g}}",
      "");
  EXPECT_THAT(link("k --form ptx"), HasSubstr("table"));
}

TEST_F(Language, SpecificAndFamilyCodeIsLinkedForItsDevices) {
  write("k.cu",
        "__global__ void k(int* p) {\n#if __CUDA_ARCH_FAMILY_SPECIFIC__ == 1000\n asm "
        "volatile(\"tcgen05.fence::before_thread_sync;\");\n#endif\n *p = __CUDA_ARCH__; }\n");
  EXPECT_THAT(build("kernels: {k: {sources: k.cu, prelink: {arch: 100f}}}", "--arch 90a,100f"),
              HasSubstr("no plain architecture"));
  EXPECT_THAT(ptx_of("k", "9.0"), HasSubstr(".target sm_90a"));
  EXPECT_THAT(ptx_of("k", "10.3"), AllOf(HasSubstr(".target sm_103a"), HasSubstr("tcgen05")));
  link("k --form ptx", "10.3");
  EXPECT_THAT(succeeds("explain p.kernpack k --device 10.3"),
              testing::ContainsRegex("prelinked +chosen, for sm_103a"));
  EXPECT_THAT(fails("explain p.kernpack k --device 12.0"),
              AllOf(HasSubstr("built for 9.0 alone"), HasSubstr("built for the 10.x family")));
}

TEST_F(Language, ACaseMayOfferLessAndTheRequestFallsToTheNextArchitecture) {
  write("k.cu",
        "template <int N> __global__ void k(int* p) { static_assert(N == 1 || __CUDA_ARCH__ < "
        "900); *p = N; }\n");
  build(
      "axes: {n: [1, 2]}\nkernels: {k: {sources: k.cu, entry: k<$n>, cases: {when: {arch: 90}, "
      "exclude: {n: 2}}}}",
      "--forms lto --arch 75,90");
  EXPECT_THAT(succeeds("explain p.kernpack k n=2 --device 9.0"),
              AllOf(HasSubstr("does not offer n=2"), testing::ContainsRegex("sm_75 lto +chosen")));
}

TEST_F(Language, AnOpenSlotCarriesTheHeadersThatItsCallersNeed) {
  write("inc/types.h",
        "#pragma once\n#include <cstdint>\n#include <cuda_fp16.h>\nstruct Pair { uint32_t a; "
        "__half b; };\n");
  write("d.cuh", "#pragma once\n#include <types.h>\n__device__ int f(Pair);\n");
  write("k.cu", "__global__ void k(Pair* p) { p->a = f(*p); }\n");
  build(
      "sources: d.cuh\nkernels: {k: {sources: k.cu, uses: s}}\nslots: {s: {function: f, signature: "
      "int(Pair), open: true}}",
      "--forms lto -I inc");
  std::filesystem::remove_all(path("inc"));
  write("mine.cu", "__device__ int mine(Pair p) { return p.a * 5005; }");
  EXPECT_THAT(ptx_of("k --with s=mine.cu:mine"), AllOf(HasSubstr("5005"), lacks("call")));
  EXPECT_THAT(fails("link p.kernpack k -o x --device 9.0"),
              HasSubstr("needs code for its open slot 's'"));
}

TEST_F(Language, OddPathsBuildAndTwoFoldersGiveTheSameBytes) {
  for (const std::string place : {"plain/", "a b,c#$d \xC3\xA9/deeper/"}) {
    write(place + "inc/n.cuh",
          "#include <cassert>\nstatic __device__ int n;\n__device__ inline void bump() { "
          "assert(++n); }\n");
    write(place + "k \xC3\xA9.cu", "#include <n.cuh>\n__global__ void k() { bump(); }\n");
    write(place + "m.yaml",
          "package: p\noptions: {include_dirs: inc}\nkernels: {k: {sources: k \xC3\xA9.cu}}");
    output_of(run({KERNPACK_PROGRAM, "build", place + "m.yaml", "-o", place + "p.kernpack"}), true);
  }
  EXPECT_TRUE(read("plain/p.kernpack") == read("a b,c#$d \xC3\xA9/deeper/p.kernpack"));
}

}  // namespace
