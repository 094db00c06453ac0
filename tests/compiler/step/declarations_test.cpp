// What a caller's source can do with the declarations that a package carries, and without them.
#include "compiler/project.hpp"

namespace {

class Declarations : public Project {
 protected:
  Declarations() {
    write("k.cuh",
          "#include <cuda_fp16.h>\ntemplate <class T> __global__ void "
          "k(T* p) { *p = lib::op<T, 2>(*p, 3); }");
  }

  std::string build_with(const std::string& header, const std::string& more_rows = "") const {
    write("api.cuh",
          "#include <cstdint>\n" + header +
              "\nnamespace lib { template <class T, int N> __device__ T op(T, uint64_t); }");
    return build("sources: api.cuh\naxes: {type: {f32: {T: float}, f16: {T: __half}" + more_rows +
                 R"(}}
kernels: {k: {sources: k.cuh, entry: k<$T>, uses: op}}
slots: {op: {sources: cuda_fp16.h, function: "lib::op<$T, 2>", signature: '$T($T, uint64_t)', open: true
}
})");
  }

  [[nodiscard]] Outcome linked(const std::string& source, const std::string& rest) const {
    write("mine.cu", source);
    Outcome outcome =
        kernpack("link p.kernpack k --device 9.0 --emit ptx -o out --with op=mine.cu" + rest);
    if (outcome.succeeded) outcome.output = read("out");
    return outcome;
  }
  [[nodiscard]] std::string ptx_with(const std::string& source,
                                     const std::string& rest = ":f type=f32") const {
    return output_of(linked(source, rest), true);
  }
  [[nodiscard]] std::string error_with(const std::string& source,
                                       const std::string& rest = ":f type=f32") const {
    return output_of(linked(source, rest), false);
  }

  static constexpr const char* times_three = "0f40400000";
};

TEST_F(Declarations, ARowWhoseTypesNeedNoHeaderIsOpenWhateverTheHeadersHold) {
  EXPECT_THAT(build_with("#include <memory>\nstruct Own { int a; };", ", own: {T: Own}"),
              HasSubstr("where it is 'lib::op<Own, 2>'"));
  EXPECT_THAT(
      ptx_with("__device__ float f(float x, uint64_t n) { return x * (n == 3 ? 3.0F : 0); }"),
      HasSubstr(times_three));
  EXPECT_THAT(ptx_with("__device__ __half f(__half x, uint64_t) { return x * x; }", ":f type=f16"),
              HasSubstr("mul.f16"));
  EXPECT_THAT(ptx_with("template <> __device__ float lib::op<float, 2>(float x, uint64_t n) { "
                       "return x * (n == 3 ? 3.0F : 0); }",
                       " type=f32"),
              HasSubstr(times_three));
  EXPECT_THAT(
      error_with("struct Own { float a; };\n__device__ Own f(Own x, uint64_t) { return x; }",
                 ":f type=own"),
      HasSubstr("which the package lacks"));
}

TEST_F(Declarations, CallersBringTypedefsMathFlagsAndTheirOwnCopies) {
  write("part.h", "#pragma once\nconstexpr int three = 3;");
  EXPECT_THAT(build_with("#include \"part.h\""), lacks("warning"));
  const std::string scales = "\n__device__ float f(float x, uint64_t) { return x * three; }";
  for (const char* start : {"#include \"api.cuh\"\n#include <part.h>", "constexpr int three = 3;",
                            "typedef unsigned long long uint64_t;\nusing int64_t = long "
                            "long;\ntypedef unsigned long long size_t;"})
    EXPECT_THAT(ptx_with(start + scales), HasSubstr(times_three));
  EXPECT_THAT(error_with("typedef unsigned uint64_t;" + scales), HasSubstr("this is not uint64_t"));

  EXPECT_THAT(ptx_with(R"(#include <cmath>
#include <cfloat>
#include <cuda/std/limits>
using namespace std;
__device__ float f(float x, uint64_t) { return isnan(x) ? INFINITY : std::fmax(x, 0) * std::sqrt(4) * M_PI + pow(x, 2.0) + FLT_MAX; })"),
              AllOf(HasSubstr("0f7F800000"), HasSubstr("0d400921FB54442D18")));

  const std::string uses_flags =
      "#include <mine.h>\n__device__ float f(float x, uint64_t) { return x * (BASE + MORE); }";
  for (const auto& [base, product] : {std::pair("1", times_three), {"3", "0f40A00000"}}) {
    write("include/mine.h", std::string("#define BASE ") + base);
    EXPECT_THAT(ptx_with(uses_flags, ":f type=f32 --nvrtc-flag=-Iinclude --nvrtc-flag=-DMORE=2"),
                HasSubstr(product));
  }
  EXPECT_THAT(error_with(uses_flags, ":f type=f32 --nvrtc-flag=--use_fast_math"),
              HasSubstr("chosen by the kernel's manifest"));
  EXPECT_THAT(error_with("#include <vector>"), HasSubstr("<cuda/std/"));
  EXPECT_THAT(error_with("typedef unsigned long long uint64_t;\n__device__ float f(float, "
                         "uint64_t) { return typo; }"),
              HasSubstr("does not compile: <code for slot op>(2): error: identifier \"typo\""));
}

}  // namespace
