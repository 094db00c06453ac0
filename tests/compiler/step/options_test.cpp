// Each option reaches both the compiler and the link.
#include <elf.h>

#include "base/bytes.hpp"
#include "compiler/project.hpp"

namespace {

using kernpack::detail::read_at;

class BuildOptions : public Project {
 protected:
  BuildOptions() {
    write("k.cu",
          "__device__ float f(float, float);\n__global__ void k(float* p) { float local = p[0] * "
          "p[1] + p[2]; p[0] = f(local, p[3]); }\n");
    write("s.cuh",
          "__device__ float f(float, float);\n__device__ inline float g(float a, float b) { return "
          "sqrtf(a) / b; }\n"
          "__device__ inline float h(float a, float b) { return a * b + b; }\n");
  }

  void build_with(const std::string& options, const std::string& flags = "") const {
    build(
        "axes: {i: [g, h]}\nkernels: {k: {sources: k.cu, uses: s, options: {" + options +
            "}}}\n"
            "slots: {s: {sources: s.cuh, function: f, signature: 'float(float, float)', impl: $i}}",
        flags);
  }

  /// The bytes of the first section whose name begins so.
  static std::string section(const std::string& cubin, const std::string& prefix) {
    const auto header = read_at<Elf64_Ehdr>(cubin, 0);
    const auto at = [&](size_t i) {
      return read_at<Elf64_Shdr>(cubin, header.e_shoff + i * sizeof(Elf64_Shdr));
    };
    for (size_t i = 0; i < header.e_shnum; ++i) {
      const std::string_view name = cubin.c_str() + at(header.e_shstrndx).sh_offset + at(i).sh_name;
      if (name.starts_with(prefix)) return cubin.substr(at(i).sh_offset, at(i).sh_size);
    }
    return {};
  }

  /// On sm_90 an instruction has 16 bytes, and FFMA's opcode is 0x23 in the first nine bits.
  static bool has_fused(const std::string& cubin, const std::string& function) {
    const std::string code = section(cubin, ".text." + function);
    EXPECT_FALSE(code.empty());
    for (size_t at = 0; at < code.size(); at += 16) {
      if ((read_at<std::uint16_t>(code, at) & 0x1ffU) == 0x23) return true;
    }
    return false;
  }

  /// The attribute 0x2f of .nv.info holds a symbol's position and then its registers.
  static unsigned registers(const std::string& cubin) {
    const std::string info = section(cubin, ".nv.info");
    return read_at<std::uint32_t>(info, info.find("\x04\x2f\x08") + 8);
  }
};

TEST_F(BuildOptions, FastMathReachesTheKernelAndItsSlotUnderLto) {
  build_with("", "--forms lto");
  EXPECT_THAT(ptx_of("k i=g"),
              AllOf(HasSubstr("div.rn.f32"), HasSubstr("sqrt.rn.f32"), lacks("ftz")));
  build_with("fastmath: true", "--forms lto");
  EXPECT_THAT(ptx_of("k i=g"), AllOf(HasSubstr("div.full.ftz"), HasSubstr("sqrt.approx.ftz"),
                                     HasSubstr("fma.rn.ftz")));
}

TEST_F(BuildOptions, WithoutFmaNoFormHasAFusedInstruction) {
  for (const bool fma : {true, false}) {
    build_with(fma ? "" : "fma: false", "--forms lto,ptx,cubin --arch 90");
    EXPECT_EQ(has_fused(link("k i=h"), "_Z1k"), fma);
    for (const std::string form : {"ptx", "cubin"}) {
      EXPECT_EQ(has_fused(link("k i=h --form " + form), "_Z1k"), fma) << form;
      EXPECT_EQ(has_fused(link("k i=h --form " + form), "_Z1f"), fma) << form;
    }
  }
}

TEST_F(BuildOptions, MaxRegistersHoldsForThatKernelAloneDespiteItsLaunchBounds) {
  write("k.cu", R"(template <int> __global__ __launch_bounds__(128) void k(volatile float* p) {
  float a[60];
  for (int i = 0; i < 60; ++i) a[i] = p[i];
  for (int i = 0; i < 60; ++i) p[i] = a[59 - i];
})");
  build(
      "kernels: {a: {sources: k.cu, entry: k<0>, options: {max_registers: 32}}, b: {sources: k.cu, "
      "entry: k<1>}}",
      "--forms lto,ptx,cubin --arch 90");
  for (const std::string form : {"lto", "ptx", "cubin"}) {
    EXPECT_LE(registers(link("a --form " + form)), 32U) << form;
    EXPECT_GT(registers(link("b --form " + form)), 60U) << form;
  }
}

TEST_F(BuildOptions, SeveralPtxasFlagsAllArrive) {
  write("k.cu", "__global__ void k(double* p) { *p *= 3; }");
  const auto manifest = [](const std::string& flags) {
    return "kernels: {k: {sources: k.cu, options: {ptxas_flags: " + flags + "}}}";
  };
  EXPECT_THAT(build_error(manifest("[--warn-on-double-precision-use, --warning-as-error]")),
              HasSubstr("double precision"));
  build(manifest("[--warn-on-double-precision-use]"));
}

TEST_F(BuildOptions, LineinfoGivesLineTablesAndTheSameCode) {
  build_with("");
  const std::string plain[] = {link("k i=g"), link("k i=g --form ptx")};
  build_with("lineinfo: true");
  const std::string lined[] = {link("k i=g"), link("k i=g --form ptx")};
  for (int i = 0; i < 2; ++i) {
    EXPECT_EQ(section(plain[i], ".debug_line"), "");
    EXPECT_THAT(section(lined[i], ".debug_line"), AllOf(HasSubstr("k.cu"), HasSubstr(folder)));
    EXPECT_TRUE(section(plain[i], ".text._Z1k") == section(lined[i], ".text._Z1k"));
  }
}

TEST_F(BuildOptions, DebugGivesVariablesEvenFromAnLtoOnlyPackage) {
  build_with("debug: true", "--forms lto");
  const std::string cubin = link("k i=g");
  EXPECT_THAT(section(cubin, ".debug_info") + section(cubin, ".debug_str"), HasSubstr("local"));
  build_with("debug: true, opt: 3", "--forms lto");
  EXPECT_THAT(section(link("k i=g"), ".debug_line"), HasSubstr("k.cu"));
}

TEST_F(BuildOptions, ADebugKernelLeavesOutTheOtherKernelsOfItsSource) {
  write("k.cu",
        "__device__ int f();\n__device__ int n = 3;\n__global__ void other(int* p) { int v = n; *p "
        "= v + f(); }\n"
        "template <int N> __global__ void k(int* p) { *p = N; }\n");
  build("axes: {n: [1, 2]}\nkernels: {k: {sources: k.cu, entry: k<$n>}}",
        "--nvcc-flag=-G --forms lto,cubin --arch 90");
  for (const std::string form : {"ptx", "cubin"})
    EXPECT_THAT(link("k n=2 --form " + form), AllOf(HasSubstr("_Z1kILi2E"), lacks("_Z1kILi1E")));
}

TEST_F(BuildOptions, OptAndStdReachTheirStages) {
  write("k.cu",
        "static_assert(__cplusplus >= 202002L);\n__device__ inline int h(int x) { return 2 * x; "
        "}\n__global__ void k(int* p) { for (int i = 0; i < 4; ++i) p[i] = h(p[i]); }");
  build(
      "kernels: {a: {sources: k.cu, entry: k, options: {std: c++20, opt: 0}}, b: {sources: k.cu, "
      "entry: k, options: {std: 20, opt: 2}}}",
      "");
  EXPECT_THAT(ptx_of("a"), HasSubstr("call"));
  EXPECT_THAT(ptx_of("b"), lacks("call"));
  EXPECT_GT(section(link("a --form ptx"), ".text._Z1k").size(),
            section(link("b --form ptx"), ".text._Z1k").size());
}

}  // namespace
