// What one process does to the code that it makes later, and what the build's flags reach.
#include "pipeline/build.hpp"

#include "compiler/project.hpp"
#include "link/back_ends.hpp"
#include "package/package_file.hpp"

namespace {

using namespace kernpack;
using namespace kernpack::compiler;
using namespace kernpack::detail;

class Builds : public Project {
 protected:
  /// The optimisations that a link at -O0 leaves off change this kernel's code.
  void write_loops() const {
    write("k.cu", read_file(KERNPACK_SOURCE "/tests/fixture/heavy.cuh") + R"(
__global__ void k(const float* in, float* out, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = fixture::heavy_impl(in + i) / (i + n);
}
__global__ void slow(int* p) { *p = 1; })");
  }

  const std::string beside_level_zero =
      "kernels:\n  slow: {sources: k.cu, options: {opt: 0}, prelink: all}\n  k: {sources: k.cu, "
      "prelink: all}";
};

TEST_F(Builds, AreOneCallThatLeavesItsProcessFitForLinks) {
  write("k.cu", "__global__ void k(int* p) { *p = 1; }");
  const Toolkit toolkit(KERNPACK_NVCC);
  const std::string package = compiler::build(
      {.manifest = {path("m.yaml"),
                    "{package: p, forms: lto, kernels: {k: {sources: k.cu, prelink: all}}}"},
       .toolkit = toolkit,
       .plan = {.platform = {toolkit.version(), toolkit.devices()}},
       .settings = {.program = KERNPACK_PROGRAM}});
  EXPECT_EQ(prelink_count(PackageFile(package, "p").index()), 1U);
  EXPECT_FALSE(lto_is_impaired());
}

TEST_F(Builds, AKernelAtLevelZeroOrADumpChangesNoOtherKernelsPrelink) {
  write_loops();
  set("KERNPACK_DUMP", path("dump"));
  build(beside_level_zero, "--forms lto --arch 90 -j 1");
  set("KERNPACK_DUMP", std::nullopt);
  EXPECT_FALSE(std::filesystem::exists(path("dump")));
  const std::string prelinked = link("k");
  EXPECT_TRUE(prelinked == link("k --form lto"));
}

TEST_F(Builds, TheCacheIsWarmedBesideAKernelAtLevelZero) {
  write_loops();
  build(beside_level_zero);
  EXPECT_THAT(succeeds("cache warm p.kernpack --device 8.0,9.0 -j 1"), HasSubstr("4 newly linked"));
}

TEST_F(Builds, FastMathOffOverridesTheBuildsFlagInAKernelAndItsSlots) {
  write("d.cuh",
        "__device__ float f(float);\ninline __device__ float g(float x) { return cosf(x); }");
  write("k.cu", "__global__ void k(float* p) { p[0] = sinf(p[0]); p[1] = f(p[1]); }");
  build(R"(sources: d.cuh
kernels:
  fast: {sources: k.cu, entry: k, uses: f}
  exact: {sources: k.cu, entry: k, uses: f, options: {fastmath: false}}
slots: {f: {function: f, signature: float(float), impl: g}})",
        "--forms lto --nvcc-flag=--use_fast_math");
  EXPECT_THAT(ptx_of("fast"), AllOf(HasSubstr("sin.approx"), HasSubstr("cos.approx")));
  EXPECT_THAT(ptx_of("exact"), AllOf(lacks(".approx"), lacks(".ftz")));
}

TEST_F(Builds, AModulesKernelsAreComparedUnderTheBuildsFlags) {
  write("k.cu", "__global__ void a() {}\n__global__ void b() {}");
  const std::string module =
      "kernels:\n  a: {sources: k.cu, module: m}\n  b: {sources: k.cu, module: m, options: {ftz: "
      "false}}";
  EXPECT_THAT(build_error(module, "--nvcc-flag=-ftz=true"),
              HasSubstr("the kernels of module 'm' must agree on link options"));
  build(module);
}

TEST_F(Builds, CallersSourceSeesHeadersAsOftenAndOnlyWhereTheKernelDid) {
  write("fields.def", "FIELD(first)\nFIELD(second)\n");
  write("once.h", "#pragma once\nstruct Once { int x; };\n");
  write("d.cuh", R"(#if 0
#include "once.h"
#endif
#include "once.h"
#include "once.h"
enum Names {
#define FIELD(name) name##_at,
#include "fields.def"
#undef FIELD
};
struct Row {
#define FIELD(name) float name;
#include "fields.def"
  float last;
  Once once;
};
__device__ float f(const Row*);)");
  write("k.cu", "__global__ void k(Row* row) { row->first = f(row); }");
  build(
      "sources: d.cuh\nkernels: {k: {sources: k.cu, uses: f}}\n"
      "slots: {f: {function: f, signature: float(const Row*), open: true}}");
  write("mine.cu", "__device__ float f(const Row* row) { return row->last; }");
  EXPECT_THAT(ptx_of("k --with f=mine.cu"), testing::ContainsRegex("ld.global.f32[^;]*\\+8\\]"));
}

TEST_F(Builds, AHeaderThatDefinesTheSlotIsAnErrorBesideOtherExterns) {
  write("k.cu",
        "__device__ int helper();\ninline __device__ int f() { return 1; }\n"
        "__global__ void k(int* p) { *p = f() + helper(); }");
  write("h.cu", "__device__ int helper() { return 2; }");
  write("s.cuh", "__device__ int f();\ninline __device__ int g() { return 3; }");
  EXPECT_THAT(build_error("kernels: {k: {sources: k.cu, uses: f, link: h.cu}}\n"
                          "slots: {f: {sources: s.cuh, function: f, signature: int(), impl: g}}"),
              HasSubstr("so it would ignore slot 'f'"));
}

}  // namespace
