// Python sources, compiled by the real numba-cuda.
#include <sys/stat.h>

#include "toolchain.hpp"

namespace kernpack::ir_test {
namespace {

class Python : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_numba()) GTEST_SKIP() << "numba-cuda is not installed for " KERNPACK_PYTHON;
  }

  static std::string errors_of(const std::string& text, const std::string& signature = "int(int)") {
    const Outcome outcome =
        run({write_file("bad.py", text), "--function", "f=slot", "--signature", signature});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.files, ElementsAre());
    return outcome.errors;
  }
};

TEST_F(Python, ASlotAndItsImportsInlineIntoAnNvccKernel) {
  const std::string imported = write_file("shapes.py", R"(
import math
from numba import cuda

@cuda.jit(device=True)
def root(x):
    return math.sqrt(x)
)");
  const std::string source = write_file("metric.py", R"(
from shapes import root

def metric(total, x, table, flip):
    total[0] += root(x) * table[2]
    return not flip
)");
  const Outcome outcome = compile({source, "--function", "metric=slot", "--signature",
                                   "bool(float& total, __half, const std::uint8_t *table, bool)"},
                                  "75");
  EXPECT_THAT(outcome.prototypes.at("slot"), ElementsAre("i1", "p8", "f2", "p8", "i1"));
  EXPECT_EQ(outcome.depfile, source + "\n" + imported + "\n");
  const std::string kernel = nvcc_ltoir(R"(
    #include <cuda_fp16.h>
    extern "C" __device__ bool slot(float&, __half, const unsigned char*, bool);
    __global__ void k(float* p, __half h, unsigned char* t, bool* b) {
      *b = slot(*p, h, t, *b);
    })");
  EXPECT_THAT(link_to_ptx({kernel, outcome.ltoir}, "90"),
              testing::AllOf(HasSubstr("sqrt.rn.f32"), Not(HasCall())));
}

TEST_F(Python, AKernelTakesCParametersAndInlinesACppSlot) {
  const Outcome outcome =
      compile({write_file("fill.py", R"py(
from numba import cuda
weigh = cuda.declare_device("weigh", "float32(float32, boolean)", abi="c")
note = cuda.declare_device("note", "void(int32)", abi="c")

@cuda.jit
def fill(out, count):
    i = cuda.grid(1)
    if i < count:
        out[i] = weigh(out[i], i > 3)
        note(count)
)py"),
               "--kernel", "fill", "--signature", "void(float*, int)", "--lineinfo"},
              "120");
  EXPECT_THAT(outcome.prototypes.at("fill"), ElementsAre("v0", "p8", "i4"));
  EXPECT_THAT(outcome.prototypes.at("weigh"), ElementsAre("f4", "f4", "i1"));
  EXPECT_THAT(outcome.prototypes.at("note"), ElementsAre("v0", "i4"));
  EXPECT_THAT(outcome.ptx, HasSubstr("fill.py"));
  const std::string slots = nvcc_ltoir(R"(
    extern "C" __device__ float weigh(float x, bool b) { return b ? x : -x; }
    extern "C" __device__ void note(int) {})");
  EXPECT_THAT(link_to_ptx({outcome.ltoir, slots}, "120", {"-kernels-used=fill"}),
              testing::AllOf(HasSubstr(".entry fill("), Not(HasCall())));
}

TEST_F(Python, DebugKeepsLinesAndAnExceptionTraps) {
  const Outcome outcome =
      compile({write_file("checked.py", R"(
def checked(out, n):
    if n < 0:
        raise ValueError("negative")
    out[0] = n
)"),
               "--kernel", "checked", "--signature", "void(long long*, int)", "--debug"});
  EXPECT_THAT(outcome.ptx, testing::AllOf(HasSubstr("checked.py"), HasSubstr("trap;")));
  EXPECT_THAT(link(outcome.modules, "90", {"-g"}), HasSubstr(".debug_line"));
}

TEST_F(Python, NumbasOwnLibraryIsIncludedAndTheOutputIsReproducible) {
  const Strings arguments = {write_file("peak.py", R"(
from numba import cuda

def peak(x):
    most = cuda.shared.array(1, "float32")
    cuda.atomic.max(most, 0, x)
    print("peak", most[0])
)"),
                             "--kernel", "peak", "--signature", "void(float)"};
  const Outcome outcome = compile(arguments);
  EXPECT_THAT(outcome.prototypes, ElementsAre(testing::Key("peak"), testing::Key("vprintf")));
  EXPECT_THAT(link({outcome.ptx}, "90"), IsCubin());
  EXPECT_EQ(compile(arguments).ptx, outcome.ptx);
}

TEST_F(Python, ErrorsShowTheUsersFileAndLine) {
  EXPECT_THAT(errors_of("def f(x):\n  return (\n"), HasSubstr("bad.py:2: error: SyntaxError"));
  EXPECT_THAT(errors_of("\n\nimport absent\n"), HasSubstr("bad.py:3: error: ModuleNotFoundError"));
  EXPECT_THAT(errors_of("def f(x):\n  y = x\n  return y.absent\n"),
              HasSubstr("bad.py:3: error: TypingError"));
}

TEST_F(Python, TheFunctionMustExistAndMatchItsSignature) {
  EXPECT_THAT(errors_of("def g(x): return x"), HasSubstr("the functions are: g"));
  EXPECT_THAT(errors_of("def f(x, y): return x"),
              HasSubstr("bad.py:1: error: 'f' takes 2 parameters, but its signature has 1"));
}

TEST_F(Python, TypesThatPythonCannotTakeAreNamed) {
  for (const std::string type :
       {"float4", "long double", "std::pair<int, int>", "int[3]", "Row* r"}) {
    EXPECT_THAT(errors_of("", "void(int, " + type + ")"),
                HasSubstr("bad.py: error: the type '" + type + "' cannot be passed"));
  }
}

TEST_F(Python, AnInterpreterWithoutNumbaIsToldWhatToInstall) {
  // -S hides the environment's packages.
  const std::string python =
      write_file("bare", "#!/bin/sh\nexec '" KERNPACK_PYTHON "' -S \"$@\"\n");
  ASSERT_EQ(chmod(python.c_str(), S_IRWXU), 0);
  EXPECT_THAT(
      run({write_file("f.py", ""), "--kernel", "f", "--signature", "void()", "--python", python})
          .errors,
      HasSubstr("-m pip install numba-cuda"));
}

TEST(PythonSetUp, AMissingInterpreterOrSignatureIsExplained) {
  EXPECT_EQ(run({"f.py", "--kernel", "f"}).errors,
            "f.py: error: a Python source needs a signature\n");
  EXPECT_THAT(run({"f.py", "--kernel", "f", "--signature", "void()", "--python", "/absent"}).errors,
              StartsWith("f.py: error: cannot run '/absent'"));
}

}  // namespace
}  // namespace kernpack::ir_test
