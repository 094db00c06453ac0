// State that one CUDA program shares is shared in a package too, or the build says why not.
#include "compiler/project.hpp"

namespace {

/// The parameter is the form to build. The two show a step different PTX.
class State : public Project, public testing::WithParamInterface<const char*> {
 protected:
  [[nodiscard]] std::string forms() const { return std::string("--forms ") + GetParam(); }

  /// Kernels `a` and `b` of one source, where `a` may have an axis that `b` lacks.
  void write_kernels(const std::string& head, const std::string& a, const std::string& b) const {
    write("k.cu", head + "\ntemplate <int N> __global__ void a(int* p) { " + a +
                      " }\n__global__ void b(int* p) { " + b + " }\n");
  }
  [[nodiscard]] bool share_a_library() const { return link("a") == link("b"); }

  const std::string alike = "kernels: {a: {sources: k.cu, entry: a<1>}, b: {sources: ./k.cu}}";
  const std::string unlike =
      "axes: {n: [1]}\nkernels: {a: {sources: k.cu, entry: a<$n>}, b: {sources: k.cu}}";
  const std::string shapes = R"(struct Shape { __device__ virtual int area() const = 0; };
struct Square : Shape { __device__ int area() const override { return 3636; } };)";
};

class StateInOneForm : public State {};

INSTANTIATE_TEST_SUITE_P(In, State, testing::Values("lto", "ptx"),
                         [](const auto& info) { return info.param; });
INSTANTIATE_TEST_SUITE_P(In, StateInOneForm, testing::Values("lto"),
                         [](const auto& info) { return info.param; });

TEST_P(State, EveryKindOfVariableCounts) {
  write_kernels(R"(__device__ bool flag;
inline __device__ int best = 1000;
namespace { __managed__ char managed = 1; }
template <int> __device__ int instance = 2;
static __device__ int& local() { static int in_function = 3; return in_function; }
static __device__ int pool[2] = {4, 5}, passed = 6;
__device__ int* const cursor = pool;
__device__ __noinline__ void set(int* to) { *to = 7; })",
                "flag = managed = 1; atomicMin(&best, 42); instance<0> = local() = *cursor = 1; "
                "set(&passed);",
                "*p = flag + best + managed + instance<0> + local() + pool[*p] + passed;");
  const std::string error = build_error(unlike, forms());
  for (const char* name : {"flag", "best", "(anonymous namespace)::managed", "instance<0>",
                           "local()::in_function", "pool", "passed"}) {
    EXPECT_THAT(error, HasSubstr(std::string("m.yaml:3:11: error: kernel 'a' and kernel 'b' both "
                                             "reach the mutable variable '") +
                                 name + "'"));
  }
  EXPECT_THAT(error, HasSubstr("since they vary over different axes. Give them the same axes"));
  EXPECT_THAT(build(alike, forms()), lacks("warning"));
  EXPECT_TRUE(share_a_library());
}

TEST_P(StateInOneForm, AFlagMayBeLoadedThroughTheReadOnlyCache) {
  write("k.cu", R"(__device__ bool flag;
static __device__ int seven;
template <int N> __global__ void a() { flag = true; seven = 7; }
__global__ void b(int* __restrict__ p) { *p = p[1] * 3 + flag + seven; })");
  EXPECT_THAT(build(alike), lacks("warning"));
  EXPECT_TRUE(share_a_library());
  write("linked.ptx", ptx_of("b"));
  EXPECT_THAT(read("linked.ptx"), testing::ContainsRegex("ld.global.nc.u8.*\\[flag\\]"));
  nvcc("-cubin -arch=sm_90 linked.ptx");
}

TEST_P(State, WhatIsProvedConstantOrUnseenIsNoReasonToShare) {
  const std::string reads =
      "*p = table[*p] + sum(plain) + tables[*p][0] + c; ((const void**)p)[1] = table; "
      "((void**)p)[2] = &empty; only_written = 1; printf(\"text\");";
  write_kernels(R"(#include <cstdio>
__device__ const int table[2] = {1, 2};
__device__ int plain[2] = {3, 4}, other[2] = {5, 6}, only_written;
__device__ int* tables[2] = {plain, other};
__constant__ int c = 7;
struct Empty {};
__device__ Empty empty;
__device__ __noinline__ int sum(const int* two) { return two[0] + two[1]; })",
                reads, reads);
  EXPECT_THAT(build(unlike, forms()), lacks("warning"));
  build(alike, forms());
  EXPECT_FALSE(share_a_library());
}

TEST_P(StateInOneForm, AnAddressThatCannotBeFollowedIsSharedOrWarnedOf) {
  write_kernels("static __device__ int table[2] = {1, 2};", "*(int**)p = table;",
                "*p = table[*p];");
  EXPECT_THAT(build(unlike), HasSubstr("warning: kernel 'a' and kernel 'b' both reach the variable "
                                       "'table', which may be written through a pointer"));
  EXPECT_THAT(build(alike), lacks("warning"));
  EXPECT_TRUE(share_a_library());
}

TEST_P(StateInOneForm, SharingFollowsTheAxesAndLeavesOtherKernelsAlone) {
  write("k.cu", R"(template <int N> __device__ int total;
template <int N> __global__ void a() { total<N> = N; }
template <int N> __global__ void b(int* p) { *p = total<N>; }
__global__ void apart() {})");
  EXPECT_THAT(build(R"(axes: {n: [1, 2]}
kernels:
  a: {sources: k.cu, entry: a<$n>, prelink: all}
  apart: {sources: k.cu}
  b: {sources: k.cu, entry: b<$n>, defaults: {n: 2}})"),
              lacks("warning"));
  EXPECT_THAT(ptx_of("b"), AllOf(HasSubstr("_Z1aILi2E"), lacks("_Z1aILi1E"), lacks("apart")));
  EXPECT_THAT(succeeds("explain p.kernpack b n=1 --device 7.5"),
              testing::ContainsRegex("prelinked +chosen"));
}

TEST_P(StateInOneForm, EachObstacleToSharingIsNamed) {
  write("n.cuh", "inline __device__ int n;");
  write("k.cu", "template <int N> __global__ void k() { n += N; }");
  write("other.cu", read("k.cu"));
  for (const auto& [keys, reason] :
       {std::pair("sources: other.cu", "have different sources"),
        {"sources: k.cu, options: {ftz: true}", "have different options"},
        {"sources: k.cu, exclude: {n: 2}", "exclude different"},
        {"sources: k.cu, only: {n: 1}", "exclude different"}}) {
    EXPECT_THAT(build_error(std::string("sources: n.cuh\naxes: {n: [1, 2]}\nkernels: {a: {sources: "
                                        "k.cu, entry: k<$n>}, b: {entry: k<$n>, ") +
                            keys + "}}"),
                HasSubstr(std::string("since they ") + reason));
  }
}

TEST_P(StateInOneForm, StaticVariablesOfOneNameInTwoFilesAreTwo) {
  write("a.cu", "static __device__\nint n;\n__global__ void a() { ++n; }");
  write("b.cu", "static __device__\nint n;\n__global__ void b() { ++n; }");
  EXPECT_THAT(build("kernels: {a: {sources: a.cu}, b: {sources: b.cu}}"), lacks("warning"));
}

TEST_P(State, OnlyWhatAKernelCallsOfALinkedFileCounts) {
  write("h.cu", R"(static __device__ int tickets;
__device__ int take() { return tickets++; }
__device__ int square(int x) { return x * x; })");
  const std::string manifest =
      "axes: {n: [1]}\nkernels: {a: {sources: k.cu, entry: a<$n>, link: h.cu}, b: {sources: k.cu, "
      "link: h.cu}}";
  write_kernels("__device__ int take(), square(int);", "*p = take();", "*p = take();");
  EXPECT_THAT(build_error(manifest, forms()), HasSubstr("mutable variable 'tickets'"));
  write_kernels("__device__ int take(), square(int);", "*p = take();", "*p = square(*p);");
  EXPECT_THAT(build(manifest, forms()), lacks("warning"));
}

TEST_P(State, StateBehindOneVariantOfACommonSlotIsFound) {
  write("d.cuh", "__device__ int f();\nextern __device__ int from_kernels_file();");
  write("s.cuh",
        "template <int M> __device__ int g() { return M == 1 ? 0 : from_kernels_file(); }");
  write_kernels("static __device__ int n;\n__device__ int from_kernels_file() { return n++; }",
                "*p = f();", "*p = f();");
  EXPECT_THAT(build_error(R"(sources: d.cuh
axes: {n: [1], m: [1, 2]}
kernels: {a: {sources: k.cu, entry: a<$n>, uses: f}, b: {sources: k.cu, uses: f}}
slots: {f: {sources: s.cuh, function: f, signature: int(), impl: g<$m>}})",
                          forms()),
              HasSubstr("both reach the mutable variable 'n'"));
}

TEST_P(State, AStaticVariableOfAKernelAndItsSlotIsAnError) {
  write("d.cuh", R"(static __constant__ int scale;
namespace { __device__ int count; }
static __shared__ int staged;
static __device__ const int table[2] = {1, 2};
static __device__ int* buffer() { __shared__ int handed_out[2]; return handed_out; }
__device__ int f();)");
  write("k.cu", "__global__ void k(int* p) { count = staged = *buffer() = table[*p]; *p = f(); }");
  write("s.cuh",
        "inline __device__ int g() { staged = *buffer() = 1; return scale + table[count]; }");
  const std::string error = build_error(R"(sources: d.cuh
kernels: {k: {sources: k.cu, uses: f, globals: scale}}
slots: {f: {sources: s.cuh, function: f, signature: int(), impl: g}})",
                                        forms());
  for (const char* name :
       {"scale", "(anonymous namespace)::count", "staged", "buffer()::handed_out"}) {
    EXPECT_THAT(error,
                HasSubstr(std::string("m.yaml:4:9: error: kernel 'k' and slot 'f' both reach '") +
                          name + "', which is static"));
  }
  EXPECT_THAT(error, lacks("'table'"));
}

TEST_P(State, VariantsThatWriteAndReadAVariableDrawAWarningUnlessItIsListed) {
  write("k.cu", R"(__device__ int total;
template <int N> __global__ void k(int* p) { if (N == 0) total = 42; else *p = total; })");
  const std::string manifest = "axes: {n: [0, 1]}\nkernels: {k: {sources: k.cu, entry: k<$n>";
  EXPECT_THAT(
      build(manifest + "}}", forms()),
      HasSubstr("m.yaml:3:11: warning: variants of kernel 'k' both write and read 'total'"));
  EXPECT_THAT(build(manifest + ", globals: total}}", forms()), lacks("warning"));
}

TEST_P(State, KernelsThatPassVirtualObjectsOrFunctionsShareALibrary) {
  write_kernels(shapes, "*(Shape**)p = new Square;", "*p = (*(Shape**)p)->area();");
  EXPECT_THAT(build(alike, forms()), lacks("warning"));
  EXPECT_TRUE(share_a_library());
  EXPECT_THAT(link("b"), HasSubstr("_ZNK6Square4areaEv"));
  write_kernels("using F = int (*)(int);\n__device__ int twice(int x) { return 2 * x; }",
                "*(F*)p = twice;", "*p = (*(F*)p)(1);");
  build(alike, forms());
  EXPECT_TRUE(share_a_library());
}

TEST_P(StateInOneForm, ACallThatLtoWouldLoseIsAnErrorOrAWarning) {
  write_kernels(shapes, "*(Shape**)p = new Square;", "*p = (*(Shape**)p)->area();");
  EXPECT_THAT(build_error(unlike),
              HasSubstr("error: kernel 'b' and kernel 'a' pass the address of a function"));
  EXPECT_THAT(build(unlike, "--forms ptx"),
              HasSubstr("warning: kernel 'b' and kernel 'a' may pass"));
  EXPECT_THAT(build("kernels: {b: {sources: k.cu}}"),
              HasSubstr("warning: kernel 'b' calls a virtual function or a function pointer"));
}

TEST_P(State, KernelsThatOnlyCallThroughTheirOwnTablesStayApart) {
  write_kernels(R"(__device__ int one(int) { return 1; }
__device__ int two(int) { return 2; }
__device__ int (*const table[])(int) = {one, two};)",
                "*p = table[*p](0);", "*p = table[*p](1);");
  EXPECT_THAT(build(unlike, forms()), lacks("warning"));
}

TEST_P(StateInOneForm, ReadyMadeKernelsShareTheirVariablesToo) {
  write("k.cu", R"(__device__ bool flag;
extern "C" __global__ void a() { flag = true; }
extern "C" __global__ void b(int* p) { *p = flag; })");
  for (const std::string kind : {"ptx", "cubin"}) {
    nvcc(kernpack::detail::concat("-rdc=true -arch=sm_90 k.cu -", kind));
    build(kernpack::detail::concat("architectures: 90\nkernels: {a: {sources: k.", kind,
                                   "}, b: {sources: k.", kind, "}}"));
    EXPECT_THAT(succeeds("list p.kernpack"), HasSubstr("kernel a+1")) << kind;
  }
}

}  // namespace
