// Each part of a link keeps its own meaning of a name, or the build fails.
#include "compiler/project.hpp"

namespace {

class Definitions : public Project {
 protected:
  /// A kernel on line 3, and on line 4 its slot `int f(Parameter)`, implemented by `g`.
  static std::string manifest(const std::string& parameter, const std::string& kernel_keys = "",
                              const std::string& slot_keys = "") {
    return "sources: d.cuh\nkernels: {k: {sources: k.cu, uses: f" + kernel_keys +
           "}}\nslots: {f: {sources: s.cuh, function: f, signature: 'int(" + parameter +
           ")', impl: g" + slot_keys + "}}";
  }

  [[nodiscard]] std::string linking(const std::string& declared, const std::string& defined,
                                    const std::string& use, bool builds) const {
    write("k.cu", declared + "\n__global__ void k(float* p) { *p = " + use + "; }");
    write("h.cu", defined);
    const std::string rest = "kernels: {k: {sources: k.cu, link: h.cu}}";
    return builds ? build(rest) : build_error(rest);
  }

  const std::string wide = ", options: {defines: {WIDE: 1}}";
};

TEST_F(Definitions, AnInlineFunctionThatDiffersIsAnError) {
  write("d.cuh", R"(#ifndef WIDE
#define WIDE 0
#endif
__device__ int f(int);
static __device__ int amount() { return WIDE; }
static __device__ const int table[2] = {WIDE, 2};
inline __device__ int direct(int x) { return x + WIDE; }
__forceinline__ __device__ int through_static(int x) { return x + amount(); }
template <class T> __device__ T through_table(T x) { return table[x]; }
inline __device__ const int variable[2] = {WIDE, 2};
inline __device__ int same(int x) { return x + 1; }
#define ALL(x) direct(x) + through_static(x) + through_table(x) + variable[x] + same(x))");
  write("k.cu", "__global__ void k(int* p) { *p = f(ALL(*p)); }");
  write("s.cuh", "inline __device__ int g(int x) { return ALL(x); }");
  const std::string error = build_error(manifest("int", wide));
  for (const char* name :
       {"direct(int)", "through_static(int)", "int through_table<int>(int)", "variable"}) {
    EXPECT_THAT(
        error, HasSubstr(std::string("m.yaml:4:9: error: kernel 'k' and slot 'f' define '") + name +
                         "' differently"));
  }
  EXPECT_THAT(error, lacks("'same"));
}

TEST_F(Definitions, WithoutLtoOnlyWhatIsNotInlinedCanBeReplaced) {
  write("d.cuh", "__device__ int f(int);");
  const auto write_sources = [&](const std::string& how) {
    const std::string head = "inline __device__ " + how + " int h(int x) { return x";
    write("k.cu", head + " + 4; }\n__global__ void k(int* p) { *p = f(h(*p)); }");
    write("s.cuh", head + " + 9; }\ninline __device__ int g(int x) { return h(x); }");
  };
  write_sources("__noinline__");
  EXPECT_THAT(build_error(manifest("int"), "--forms ptx"),
              HasSubstr("define 'h(int)' differently"));
  write_sources("");
  EXPECT_THAT(build(manifest("int"), "--forms ptx"), lacks("warning"));
}

TEST_F(Definitions, TheSameSourceAgreesWhateverStandsBeforeIt) {
  write("inc/h.cuh", R"(#include <cassert>
#include <cuda/std/array>
namespace { struct Hidden { int h; }; }
struct Wrap { Hidden hidden; union { int i; float x; }; struct { char c; } tag; };
static __device__ int odd(int x);
static __device__ int even(int x) { return x == 0 ? 1 : odd(x - 1); }
static __device__ int odd(int x) { return x == 0 ? 0 : even(x - 1); }
inline __device__ int h(Wrap w, int real) {
  assert(w.i);
  cuda::std::array<int, 2> two = {w.hidden.h, w.tag.c};
  for (int i : two) { if (i == real) continue; real += [&] { return even(i); }(); }
  return real;
})");
  write("d.cuh", "__device__ int f(int);");
  write("k.cu", R"(typedef float real;
struct Other { union { int a; }; };
__device__ real before(Other o) { switch (o.a) { case 1: break; } return o.a; }
#include "inc/h.cuh"
__global__ void k(int* p) { *p = f(h({}, *p)); })");
  write("s.cuh", "#include <h.cuh>\ninline __device__ int g(int x) { return h({}, x); }");
  EXPECT_THAT(build(manifest("int", ", options: {std: 20}", ", options: {include_dirs: inc}")),
              lacks("warning"));
}

TEST_F(Definitions, ALayoutThatDiffersIsAnErrorIfBothWorkOnIt) {
  write("k.cu", "__global__ void k(Outer* p) { p->weight = f(*p) + p->inner->x; }");
  write("s.cuh", "inline __device__ int g(const Outer& o) { return o.weight + o.inner->x; }");
  for (const std::string inner :
       {"struct Inner { int pad[1 + WIDE], x; };", "struct alignas(4 << WIDE) Inner { int x; };",
        "struct Inner {\n#if WIDE\nfloat x;\n#else\nint x;\n#endif\n};",
        "struct Inner {\n#if WIDE\nint x, y;\n#else\nint y, x;\n#endif\n};",
        "#if WIDE\n#pragma pack(1)\n#endif\nstruct Inner { char c; int x; };\n#pragma pack()"}) {
    write("d.cuh",
          "#ifndef WIDE\n#define WIDE 0\n#endif\n" + inner +
              "\nstruct Outer { Inner* inner; int weight; };\n__device__ int f(const Outer&);");
    EXPECT_THAT(build_error(manifest("const Outer&", wide)),
                HasSubstr("error: kernel 'k' and slot 'f' give the type 'Inner' different layouts"))
        << inner;
  }
}

TEST_F(Definitions, AnEnumerationThatDiffersIsAnError) {
  write("d.cuh", "enum class Op {\n#ifdef WIDE\nfirst,\n#endif\nadd };\n__device__ int f(Op);");
  write("k.cu", "__global__ void k(int* p) { *p = f(Op::add); }");
  write("s.cuh", "inline __device__ int g(Op op) { return op == Op::add; }");
  EXPECT_THAT(build_error(manifest("Op", wide)), HasSubstr("give the type 'Op' different values"));
}

TEST_F(Definitions, TwoPrivateTypesOfOneNameDrawOnlyAWarning) {
  write("d.cuh", "__device__ int f(void*);");
  write("k.cu", "struct P { int a; };\n__global__ void k(P* p) { p->a = f(p); }");
  write("s.cuh",
        "struct P { int b, a; };\ninline __device__ int g(void* p) { return ((P*)p)->a; }");
  EXPECT_THAT(build(manifest("void*")),
              HasSubstr("warning: kernel 'k' and slot 'f' give the type 'P'"));
}

TEST_F(Definitions, UnitsThatAreNeverLinkedTogetherMayDiffer) {
  write("d.cuh", "struct P { int x[N]; };\n__device__ int f(P*);");
  write("k.cu", "__global__ void k(P* p) { p->x[0] = f(p); }");
  write("s.cuh", "inline __device__ int g(P* p) { return p->x[N - 1]; }");
  const std::string axes = "axes: {n: [1, 2], m: [1, 2]}\n";
  const std::string by_n = ", options: {defines: {N: $n}}";
  EXPECT_THAT(build_error(axes + manifest("P*", by_n, ", options: {defines: {N: $m}}")),
              HasSubstr("'P' different layouts"));
  EXPECT_THAT(build("axes: {n: [1, 2]}\n" + manifest("P*", by_n, by_n)), lacks("warning"));
}

TEST_F(Definitions, PrototypesUnderLinkAreComparedByType) {
  const std::string error = linking(
      R"(extern "C" __device__ float kind(float);
__device__ float result(int);
extern "C" __device__ int pointee(float*);
extern __device__ float variable;)",
      R"(extern "C" __device__ int kind(int x) { return x; }
__device__ int result(int x) { return x; }
extern "C" __device__ int pointee(int* x) { return *x; }
__device__ int variable;)",
      "kind(1) + result(2) + pointee(p) + variable", false);
  EXPECT_THAT(error,
              AllOf(HasSubstr("m.yaml:2:36: error: kernel 'k' declares 'kind' as float(float), "
                              "but 'h.cu' defines it as int(int)"),
                    HasSubstr("'result(int)' as float(int)"), HasSubstr("as int(float*)"),
                    HasSubstr("'variable' as float")));
}

TEST_F(Definitions, ButOtherSpellingsOfOneTypeAgree) {
  EXPECT_THAT(linking(R"(typedef float real;
struct Mine { float x; };
extern "C" __device__ real f(const real*, void*, long, Mine);
extern __device__ int table[];)",
                      R"(struct Theirs { float y; };
extern "C" __device__ float f(float* a, int*, long long, Theirs t) { return *a + t.y; }
__device__ int table[2];)",
                      "f(p, p, 1, {}) + table[1]", true),
              lacks("warning"));
}

TEST_F(Definitions, DynamicSharedMemoryGetsTheLargestAlignmentThatAnyPartAsks) {
  const std::string plain = "extern __shared__ char smem[];";
  const std::string aligned = "extern __shared__ __align__(1024) char smem[];";
  write("d.cuh", "__device__ int f(int);");
  for (const auto& [kernel, slot] : {std::pair(plain, aligned), {aligned, plain}}) {
    write("k.cu", "__global__ void k(int* p) { " + kernel + " *p = f(smem[*p]); }");
    write("s.cuh", "inline __device__ int g(int x) { " + slot + " return smem[x]; }");
    build(manifest("int", "", ", open: true"));
    EXPECT_THAT(ptx_of("k"), HasSubstr(".shared .align 1024"));
  }
  write(
      "mine.cu",
      "__device__ int f(int x) { extern __shared__ __align__(2048) char smem[]; return smem[x]; }");
  EXPECT_THAT(ptx_of("k --with f=mine.cu"), HasSubstr(".shared .align 2048"));
}

TEST_F(Definitions, ASlotsMathOptionsAreComparedWithTheBuildsFlags) {
  write("d.cuh", "__device__ int f(float);");
  write("k.cu", "__global__ void k(float* p) { *p = f(*p); }");
  write("s.cuh", "inline __device__ int g(float x) { return 3 / x; }");
  const std::string exact = ", options: {prec_div: true}";
  const std::string flags = "--forms lto --nvcc-flag=--use_fast_math";
  EXPECT_THAT(build_error(manifest("float", "", exact), flags),
              testing::ContainsRegex("m.yaml:4:[0-9]+: error: slot 'f' asks for other math options "
                                     "than a kernel that uses it"));
  build(manifest("float", exact, exact), flags);
  EXPECT_THAT(ptx_of("k"), HasSubstr("div.rn"));
}

/// The parameter is the form to build.
class SlotInstances : public Project, public testing::WithParamInterface<const char*> {
 protected:
  [[nodiscard]] std::string error(const std::string& declared, const std::string& call) const {
    write("d.cuh",
          declared + "\ntemplate <class T, int N> __device__ T add(T x) { return x + N; }");
    write("k.cu",
          "extern __device__ int unrelated();\ntemplate <class T> __global__ void k(T* p) { *p = "
          "unrelated() + " +
              call + "; }");
    write("h.cu", "__device__ int unrelated() { return 1; }");
    return build_error(R"(sources: d.cuh
axes: {type: {f32: {T: float, n: [1, 2]}, i32: {T: int, n: [1]}}}
kernels: {k: {sources: k.cu, entry: k<$T>, uses: op, link: h.cu}}
slots: {op: {function: op<$T>, signature: $T($T), impl: 'impl<$T, $n>'}})",
                       std::string("--forms ") + GetParam());
  }

  const std::string declaration = "template <class T> __device__ T op(T);\n";
  const std::string impl = "template <class T, int N> __device__ T impl(T x) { return x + N; }";
};

INSTANTIATE_TEST_SUITE_P(In, SlotInstances, testing::Values("lto", "ptx"),
                         [](const auto& info) { return info.param; });

TEST_P(SlotInstances, OneThatTheRequestDidNotChooseIsAnError) {
  const std::string bound =
      "calls 'int op<int>(int)', but a request binds only the instance 'float op";
  EXPECT_THAT(error(declaration + impl, "op(*p) + op(1)"), HasSubstr("(type=f32) " + bound));
  EXPECT_THAT(error(declaration + "template <class T, int N> __device__ T impl(T x) { if constexpr "
                                  "(T(0.5) != 0) return op(1); else return x; }",
                    "op(*p)"),
              HasSubstr(bound));
}

TEST_P(SlotInstances, OneThatAHeaderDefinesIsAnError) {
  EXPECT_THAT(error("template <class T> __device__ __forceinline__ T op(T x) { return x; }\n"
                    "template <> __device__ float op<float>(float);\n" +
                        impl,
                    "op(*p)"),
              HasSubstr("define 'int op<int>(int)', so it would ignore slot 'op'"));
}

}  // namespace
