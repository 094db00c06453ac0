// What only the compiler or the linker can find, and what they would pass in silence. Each must
// fail the build, at its line of the manifest.
#include "compiler/project.hpp"

namespace {

/// The parameter is the form to build.
class Mistakes : public Project, public testing::WithParamInterface<const char*> {
 protected:
  [[nodiscard]] std::string error(const std::string& rest) const {
    return build_error(rest, std::string("--forms ") + GetParam());
  }

  /// A kernel on line 3 that uses the slot on line 5.
  [[nodiscard]] std::string slot_error(const std::string& kernel, const std::string& slot,
                                       const std::string& signature = "float(float)") const {
    write("k.cu", kernel);
    write("s.cuh", slot);
    return error(
        "kernels:\n  k: {sources: k.cu, uses: s}\nslots:\n  s: {sources: s.cuh, function: f, "
        "signature: " +
        signature + ", impl: g}");
  }

  [[nodiscard]] std::string kernel_error(const std::string& source,
                                         const std::string& keys = "entry: k") const {
    write("k.cu", source);
    return error("axes: {n: [1, 20000]}\nkernels:\n  k: {sources: k.cu, " + keys + "}");
  }

  const std::string declared = "__device__ float f(float);\n";
  const std::string caller = "__global__ void k(float* p) { *p = f(*p); }\n";
  const std::string impl = "__device__ inline float g(float x) { return x; }\n";
};

class MistakesInOneForm : public Mistakes {};

INSTANTIATE_TEST_SUITE_P(In, Mistakes, testing::Values("lto", "ptx"),
                         [](const auto& info) { return info.param; });
INSTANTIATE_TEST_SUITE_P(In, MistakesInOneForm, testing::Values("lto"),
                         [](const auto& info) { return info.param; });

TEST_P(MistakesInOneForm, AMissingSourceOrEntry) {
  EXPECT_THAT(kernel_error("", "link: k.cuh"), HasSubstr("m.yaml:4:"));
  EXPECT_THAT(error("kernels: {k: {sources: kk.cu}}"),
              HasSubstr("m.yaml:2:24: error: cannot find 'kk.cu' beside the manifest or on the "
                        "include path; did you mean 'k.cu'?"));
  EXPECT_THAT(kernel_error("__global__ void other() {}"),
              AllOf(HasSubstr("m.yaml:4:29: error: kernel 'k'"), HasSubstr("\"k\" is undefined")));
  EXPECT_THAT(kernel_error("__device__ void k() {}"), HasSubstr("is no __global__ function"));
  EXPECT_THAT(kernel_error("__global__ void k();"), HasSubstr("the sources do not define it"));
}

TEST_P(MistakesInOneForm, ASourceThatEndsInsideADeclaration) {
  for (const std::string rest : {"template <int M>", "struct S", "int x ="}) {
    EXPECT_THAT(kernel_error("__global__ void k() {}\n" + rest + '\n'),
                AllOf(HasSubstr("m.yaml:4:16: error: kernel 'k'"), lacks("crashed")))
        << rest;
  }
}

TEST_P(MistakesInOneForm, AnErrorInsideATemplateNamesTheVariant) {
  EXPECT_THAT(
      kernel_error("template <int N> __global__ void k() { static_assert(N < 9, \"too big\"); }",
                   "entry: k<$n>"),
      AllOf(
          HasSubstr("m.yaml:4:29: error: kernel 'k' (n=20000) for sm_75: static assertion failed"),
          HasSubstr(path("k.cu(1)"))));
}

TEST_P(MistakesInOneForm, ASignatureThatIsNotTheSources) {
  EXPECT_THAT(kernel_error("__global__ void k(int*) {}", "signature: void(float*)"),
              AllOf(HasSubstr("cannot match the signature to 'k'"),
                    HasSubstr("the source has `signature: \"void(int*)\"`\n")));
  const std::string pair = "template <class T, int N> __global__ void k(T*, unsigned) {}";
  EXPECT_THAT(kernel_error(pair, "entry: 'k<char, $n>', signature: 'void(char*, int)'"),
              HasSubstr("`signature: \"void(char*, unsigned int)\"`\n"));
  EXPECT_THAT(kernel_error(pair, "entry: 'k<$n, char>', signature: 'void(char*, unsigned)'"),
              HasSubstr("check its template arguments"));
  EXPECT_THAT(kernel_error("__device__ void b(int) {}", "body: b, signature: void(float)"),
              AllOf(HasSubstr("cannot match the signature to 'b'"),
                    HasSubstr("`signature: \"void(int)\"`")));
  EXPECT_THAT(slot_error(declared + caller, declared + impl, "float(int)"),
              HasSubstr("m.yaml:5:33: error: slot 's': the sources must declare"));
}

TEST_P(MistakesInOneForm, AnImplementationWithAnotherPrototype) {
  EXPECT_THAT(
      slot_error(declared + caller, declared + "__device__ inline float g(int x) { return x; }"),
      HasSubstr("m.yaml:5:67: error: slot 's': cannot match the signature to 'g'"));
}

TEST_P(MistakesInOneForm, AGlobalThatIsNoDeviceVariable) {
  EXPECT_THAT(kernel_error("__global__ void k() {}", "globals: absent"),
              HasSubstr("m.yaml:4:31: error: kernel 'k': in the global 'absent'"));
  EXPECT_THAT(kernel_error("__global__ void k() {}", "globals: k"),
              HasSubstr("is no __device__ or __constant__ variable"));
}

TEST_P(Mistakes, AKernelThatDeclaresTheSlotDifferently) {
  EXPECT_THAT(
      slot_error(declared + caller, "__device__ void f(float);\n__device__ inline void g(float) {}",
                 "void(float)"),
      HasSubstr("calls 'f(float)' as 4(4), but slot 's' defines it as void(4)"));
}

TEST_P(Mistakes, AFunctionOrVariableThatNobodyDefines) {
  EXPECT_THAT(kernel_error(declared + caller),
              AllOf(HasSubstr("m.yaml:4:29: error"),
                    testing::ContainsRegex("nothing defines.* 'f.float.'")));
  EXPECT_THAT(kernel_error("extern __device__ int x;\n__global__ void k(int* p) { *p = x; }"),
              testing::ContainsRegex("nothing defines.* 'x'"));
}

TEST_P(Mistakes, AnUndefinedFunctionInOneVariantOfAUnit) {
  EXPECT_THAT(
      kernel_error(
          declared +
              "template <int N> __global__ void k(float* p) { if constexpr (N > 1) *p = f(*p); }",
          "entry: k<$n>"),
      HasSubstr("kernel 'k' (n=20000) does not link"));
}

TEST_P(Mistakes, OneSymbolDefinedInTwoFiles) {
  EXPECT_THAT(slot_error(declared + "__device__ int x;\n" + caller,
                         declared + "__device__ int x;\n" + impl),
              HasSubstr("'x' is defined both by kernel 'k' (k.cu) and by slot 's' (s.cuh)"));
  const std::string twice = "__device__ int h() { return 1; }\n";
  EXPECT_THAT(slot_error(declared + twice + caller, declared + twice + impl), HasSubstr("'h()'"));
}

TEST_P(Mistakes, TooMuchSharedMemoryInOneVariant) {
  EXPECT_THAT(
      kernel_error("template <int N> __global__ void k(int* p) { __shared__ int s[N]; s[*p] = 1; "
                   "__syncthreads(); *p = s[p[1]]; }",
                   "entry: k<$n>"),
      AllOf(HasSubstr("m.yaml:4:29: error: kernel 'k' (n=20000)"), HasSubstr("too much shared")));
}

TEST_P(Mistakes, TooMuchSharedMemoryOnlyInTheSumOfTwoVariants) {
  write("k.cu",
        "__device__ int f(int*);\ntemplate <int N> __device__ int use(int* p) { __shared__ int "
        "s[N]; s[*p] = 1; __syncthreads(); return s[p[1]]; }\n"
        "template <int N> __global__ void k(int* p) { *p = use<N>(p) + f(p); }");
  EXPECT_THAT(
      error("axes: {a: [1, 8000], b: [2, 8001]}\nkernels: {k: {sources: k.cu, entry: k<$a>, uses: "
            "s}}\n"
            "slots: {s: {sources: k.cu, function: f, signature: int(int*), impl: use<$b>}}"),
      AllOf(HasSubstr("(a=8000, b=8001) does not link"), HasSubstr("too much shared")));
}

TEST_P(Mistakes, BadInlinePtxInOneVariant) {
  EXPECT_THAT(kernel_error("template <int N> __global__ void k() { if constexpr (N > 1) asm "
                           "volatile(\"nonsense;\"); }",
                           "entry: k<$n>"),
              HasSubstr("kernel 'k' (n=20000) cannot be assembled"));
}

TEST_P(Mistakes, AMutableVariableThatTwoKernelsReachInLibrariesOfTheirOwn) {
  const std::string apart = "b: {options: {ftz: true}, sources: k.cu";
  for (const std::string linkage : {"", "static "}) {
    write("k.cu", linkage +
                      "__device__ int n = 5;\n__global__ void a() { atomicAdd(&n, 1); "
                      "}\n__global__ void b(int* p) { *p = n; }\n"
                      "__global__ void c(int* p) { *p = n; }");
    EXPECT_THAT(error("kernels: {a: {sources: k.cu, globals: n}, " + apart + "}}"),
                HasSubstr("kernel 'b' and kernel 'a' both reach the mutable variable 'n'"));
  }
  EXPECT_THAT(error("kernels: {a: {sources: k.cu}, " + apart + ", globals: n}}"),
              HasSubstr("both reach"));
}

TEST_P(Mistakes, ButConstantsAndVariablesThatBothListAreNone) {
  write("k.cu",
        "__device__ const int table[2] = {1, 2};\n__device__ int n;\n__constant__ int c[2] = {3, "
        "4};\n"
        "template <int I> __global__ void k(int* p) { n += table[*p] + c[*p]; printf(\"x\"); }");
  write("h.cuh", "#include <cstdio>\n");
  EXPECT_THAT(build("sources: h.cuh\nkernels: {a: {sources: k.cu, entry: k<0>, globals: n}, b: "
                    "{sources: k.cu, entry: k<1>, globals: n}}",
                    std::string("--forms ") + GetParam()),
              lacks("warning"));
}

TEST_P(MistakesInOneForm, AHeaderThatDefinesTheSlotItself) {
  const std::string defined = "template <class T> __device__ T f(T x) { return x; }\n";
  write("k.cu", defined + caller);
  write("s.cuh", defined + impl);
  EXPECT_THAT(build_error("kernels: {k: {sources: k.cu, uses: s}}\nslots: {s: {sources: s.cuh, "
                          "function: f<float>, signature: float(float), impl: g}}",
                          ""),
              HasSubstr("so it would ignore slot 's'"));
}

TEST_P(MistakesInOneForm, AFailedBuildKeepsTheLastGoodPackage) {
  write("k.cu", "__global__ void k() {}");
  build("kernels: {k: {sources: k.cu}}");
  const std::string good = read("p.kernpack");
  write("k.cu", "nonsense");
  EXPECT_THAT(fails("build m.yaml -o p.kernpack"),
              HasSubstr("m.yaml:2:24: error: kernel 'k' for sm_75"));
  EXPECT_TRUE(read("p.kernpack") == good);
  EXPECT_THAT(kernpack::detail::folder_entries(folder),
              testing::ElementsAre("k.cu", "m.yaml", "p.kernpack"));
}

}  // namespace
