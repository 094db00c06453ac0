// Constants, and the mistakes in a `call` that only the code shows.
#include <kernpack/kernpack.hpp>

#include "compiler/project.hpp"

namespace {

class BuiltCalls : public Project {
 protected:
  BuiltCalls() {
    write("k.cu", R"(
      #include <cuda/std/type_traits>
      enum class Kind : char { last = -3 };
      struct Job { float* to; int count; float gain; };
      struct Bits { int low : 4; };
      template <int N> struct Tile { static constexpr unsigned size = N * __CUDA_ARCH__; };
      template <int N> __global__ void k(const float* x, Job job, Bits bits, short count) {}
      template <class T> __global__ void typed(T value) {}
    )");
  }

  /// The further lines begin at line 7.
  static std::string kernel_with(const std::string& lines) {
    return "axes: {n: [1, 2]}\nkernels:\n  k:\n    sources: k.cu\n    entry: k<$n>\n" + lines;
  }

  [[nodiscard]] long long constant(const char* name, kernpack::Capability device) const {
    return kernpack::Package::open(path("p.kernpack"))
        .kernel("k", {{"n", 2}})
        .constant(name, device);
  }
};

TEST_F(BuiltCalls, ConstantsAreThoseOfEachVariantAndArchitectureInEveryForm) {
  for (const std::string form : {"lto", "ptx", "cubin", "native"}) {
    build(kernel_with("    constants:\n      size: Tile<$n>::size\n      kind: Kind::last\n"
                      "      less: $n < 3\n      zero: 0\n"
                      "      wrapped: cuda::std::integral_constant<long, 1L << 40>{}\n"
                      "    cases: [{when: {arch: 90}, constants: {zero: 9}}]\n"),
          "--arch 80 --arch 90 --forms " + form);
    EXPECT_THAT(
        (std::array{constant("size", {8, 6}), constant("size", {9, 0}), constant("kind", {9, 0}),
                    constant("less", {9, 0}), constant("wrapped", {9, 0}), constant("zero", {8, 0}),
                    constant("zero", {9, 0})}),
        testing::ElementsAre(1600, 1800, -3, 1, 1LL << 40, 0, 9))
        << form;
  }
}

TEST_F(BuiltCalls, AConstantIsNeverRounded) {
  for (const auto& [code, message] : {std::pair("0.5", "a constant must be an integer"),
                                      {"~0ULL", "must fit in a signed integer"},
                                      {"threadIdx.x", "constant"}}) {
    EXPECT_THAT(build_error(kernel_with(std::string("    constants:\n      a: ") + code)),
                AllOf(HasSubstr("m.yaml:8:"), HasSubstr(message)));
  }
}

TEST_F(BuiltCalls, AReadyMadeKernelHasACallThroughItsSignature) {
  write("ready.cu", "extern \"C\" __global__ void k(float* x, int count) {}");
  nvcc("-rdc=true -ptx ready.cu -o ready.ptx");
  const std::string kernel =
      "kernels:\n  k:\n    sources: ready.ptx\n    entry: k\n    constants: {tile: "
      "sizeof(double)}\n"
      "    call: {grid: count / tile, block: 1}\n";
  EXPECT_THAT(build_error(kernel, "--forms ptx"), HasSubstr("Add a `signature`"));
  build(kernel + "    signature: void(float* x, int count)\n", "--forms ptx");
  EXPECT_THAT(succeeds("explain p.kernpack k --device 9.0 --size count=80"),
              HasSubstr("10 x 1 x 1"));
}

TEST_F(BuiltCalls, EachMistakeIsAnErrorAtItsLine) {
  const std::string call = "    call:\n      grid: 1\n      block: 1\n";
  EXPECT_THAT(build_error(kernel_with(call + "      requires: cuont\n")),
              AllOf(HasSubstr("m.yaml:10:"), HasSubstr("did you mean 'count'?")));
  const std::string errors = build_error(
      kernel_with(call + "      arrays: {count: [1], x: [1]}\n      returns: x\n"
                         "      defaults: {count: 40000}\n      requires:\n        - job.cuont\n"
                         "        - job.gain > 0\n        - bits.low\n        - 1 / ($n - 1)\n"));
  for (const char* message :
       {"10:[^\n]*'count' is no pointer", "11:[^\n]*'x' is const", "12:[^\n]*40000 is no value",
        "14:[^\n]*did you mean 'count'", "15:[^\n]*'job.gain' is no integer", "16:[^\n]*bit-fields",
        "17:[^\n]*divides by zero"})
    EXPECT_THAT(errors, testing::ContainsRegex(std::string("m.yaml:") + message));
}

TEST_F(BuiltCalls, ChosenVariantsMustTakeTheSameArguments) {
  EXPECT_THAT(
      build_error("axes: {T: [int, float]}\nkernels:\n  k: {sources: k.cu, entry: typed<$T>, "
                  "call: {grid: 1, block: 1, choose: T}}\n"),
      HasSubstr("take other parameters (for T=float)"));
}

}  // namespace
