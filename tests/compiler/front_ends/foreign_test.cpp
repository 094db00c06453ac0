// Sources that are not C++: ready-made files, LLVM IR and Python.
#include "compiler/project.hpp"
#include "nvidia/library_search.hpp"

namespace {

namespace fs = std::filesystem;

class Foreign : public Project {
 protected:
  Foreign() {
    write("d.cuh", "#pragma once\nnamespace n { __device__ float f(float); }\n");
    write("k.cu", "__global__ void k(float* p) { *p = n::f(*p); }\n");
  }

  static std::string with_slot(const std::string& keys, const std::string& kernel_keys = "") {
    return "sources: d.cuh\nkernels: {k: {sources: k.cu, uses: s, " + kernel_keys +
           "}}\nslots:\n  s: {function: n::f, signature: float(float), " + keys + "}";
  }

  const std::string ready = "--forms lto --arch 90 -I " + fixture_file("");
};

TEST_F(Foreign, AReadyMadeKernelOfEachKindLinks) {
  build(
      "kernels:\n  a: {sources: ready.ptx, entry: fill, signature: 'void(int*, short)'}\n  b: "
      "{sources: ready.ltoir, entry: fill}\n"
      "  c: {sources: ready.cubin, entry: fill}\n  d: {sources: ready.fatbin, entry: fill}\n  e: "
      "{sources: linked.cubin, entry: fill}",
      ready);
  for (const char* kernel : {"a", "b", "c", "d", "e"})
    EXPECT_THAT(link(kernel), HasSubstr(".text.fill")) << kernel;
}

TEST_F(Foreign, AReadyMadeFileThatDoesNotFitIsRefused) {
  const auto error = [&](const std::string& keys, const std::string& more = "") {
    return build_error("kernels: {k: {" + keys + "}}", ready + more);
  };
  EXPECT_THAT(error("sources: ready.ptx, entry: fil"),
              HasSubstr("unknown kernel 'fil' in 'ready.ptx'; did you mean 'fill'?"));
  EXPECT_THAT(error("sources: ready.fatbin, entry: fil"), HasSubstr("lacks the kernel 'fil'"));
  EXPECT_THAT(error("sources: ready.ltoir, entry: fill, signature: 'void(int*, int)'"),
              HasSubstr("it means void(8, 4), and the code has void(8, 2)"));
  EXPECT_THAT(error("sources: ready.cubin, entry: fill", " --arch 80"),
              HasSubstr("it is built for sm_90. Narrow `architectures`"));
  write("cut.fatbin", kernpack::detail::read_file(fixture_file("ready.fatbin")).substr(0, 100));
  EXPECT_THAT(error("sources: cut.fatbin"), HasSubstr("cut short"));
}

TEST_F(Foreign, DamagedCodeNeverEndsTheProgramWithASignal) {
  const auto status_of = [&](const std::string& flags) {
    const std::string command = "\"$0\" build m.yaml -o p.kernpack " + flags + "; echo status $?";
    return run({"sh", "-c", command, KERNPACK_PROGRAM}).output;
  };
  const std::string whole = kernpack::detail::read_file(fixture_file("ready.fatbin"));
  write("m.yaml", "package: p\nkernels: {k: {sources: d.fatbin, entry: fill}}");
  for (size_t at = 16; at < 80; ++at) {
    std::string damaged = whole;
    damaged[at] = static_cast<char>(~damaged[at]);
    write("d.fatbin", damaged);
    EXPECT_THAT(status_of("--forms lto --arch 90"), testing::ContainsRegex("status [01]\n")) << at;
  }
  // Which bytes crash the linker depends on its version, so one crash is injected.
  write("m.yaml", "package: p\nsources: d.cuh\nkernels: {k: {sources: k.cu}}");
  write("crash", "#!/bin/sh\nkill -SEGV $PPID; sleep 5");
  fs::permissions(path("crash"), fs::perms::owner_all);
  EXPECT_THAT(status_of("--launcher " + path("crash")),
              AllOf(HasSubstr("error: crashed"), HasSubstr("status 1\n")));
}

TEST_F(Foreign, AReadyMadeFunctionFillsASlotIfItsPrototypeFits) {
  for (const std::string file : {"named.ltoir", "named.ptx", "named.fatbin"}) {
    fs::remove(path("p.kernpack"));
    EXPECT_THAT(build_error(with_slot("sources: " + file + ", impl: too_wide"), ready),
                HasSubstr("calls 'too_wide' as 4(4)"))
        << file;
    build(with_slot("sources: " + file + ", impl: halve"), ready);
    EXPECT_THAT(link("k"), HasSubstr(".text._Z1k"));
  }
  EXPECT_THAT(ptx_of("k"), lacks("call"));
}

TEST_F(Foreign, AReadyMadeFileMayDefineTheSlotItselfEvenForADebugKernel) {
  write("f.cu", "#include \"d.cuh\"\n__device__ float n::f(float x) { return x * 3; }\n");
  nvcc("-rdc=true -ltoir -dlto -arch=sm_75 f.cu -o f.ltoir");
  nvcc("-rdc=true -cubin -arch=sm_90 f.cu -o f.cubin");
  build(with_slot("sources: f.ltoir", "options: {debug: true}"), ready);
  EXPECT_THAT(link("k"), HasSubstr(".debug_info"));
  build(with_slot("sources: f.cubin"), ready);
  EXPECT_THAT(succeeds("explain p.kernpack k --device 9.0"), testing::ContainsRegex("lto +chosen"));
}

TEST_F(Foreign, PtxForAChipsFormerNumberLinksForIt) {
  if (kernpack::detail::own_toolkit().major < 13) GTEST_SKIP() << "sm_110 came with CUDA 13";
  write("r.cu", "extern \"C\" __global__ void r(int* p) { *p = 1; }");
  nvcc(
      "-rdc=true -fatbin --no-compress -gencode arch=compute_110a,code=compute_110a r.cu -o "
      "r.fatbin");
  // This is what CUDA 12 writes for the same chip.
  constexpr size_t number_offset = 44;
  std::string fatbin = kernpack::detail::replace_all(read("r.fatbin"), "sm_110a", "sm_101a");
  ASSERT_EQ(std::exchange(fatbin.at(number_offset), 101), 110);
  write("r.fatbin", fatbin);
  build("kernels: {r: {sources: r.fatbin}}", "--arch 110a");
  EXPECT_THAT(link("r", "11.0"), HasSubstr(".text.r"));
}

TEST_F(Foreign, AReadyMadeCubinServesTheDevicesThatItWasMadeFor) {
  write("r.cu", "extern \"C\" __global__ void k(int* p) { *p = 1; }");
  const auto explain = [&](const std::string& device) {
    return kernpack("explain p.kernpack k --device " + device).succeeded;
  };
  for (const std::string relocatable : {"false", "true"}) {
    nvcc("-cubin -arch=sm_80 r.cu -o r.cubin -rdc=" + relocatable);
    build("kernels: {k: {sources: r.cubin}}", "--arch 86");
    EXPECT_THAT(link("k", "8.9"), HasSubstr(".text.k"));
    EXPECT_FALSE(explain("8.7"));

    nvcc("-cubin -arch=sm_100a r.cu -o r.cubin -rdc=" + relocatable);
    build("kernels: {k: {sources: r.cubin}}", "--arch 100");
    EXPECT_THAT(link("k", "10.0"), HasSubstr(".text.k"));
    EXPECT_FALSE(explain("10.3"));
  }
}

class Ir : public Foreign {
 protected:
  void SetUp() override {
    if (!fs::exists(fs::path(KERNPACK_PROGRAM).parent_path() / "kernpack-ir"))
      GTEST_SKIP() << "kernpack-ir is not built";
  }

  const std::string cases = "-I " KERNPACK_SOURCE "/tests/ir/cases";
};

TEST_F(Ir, AVariableWithADotInItsNameIsStateLikeAnyOther) {
  write("k.ll", R"(@the.count = addrspace(1) global i32 0
define ptx_kernel void @store() {
  store i32 1, ptr addrspace(1) @the.count
  ret void
}
define ptx_kernel void @load(ptr %out) {
  %value = load i32, ptr addrspace(1) @the.count
  store i32 %value, ptr %out
  ret void
})");
  build("kernels: {store: {sources: k.ll}, load: {sources: k.ll}}");
  EXPECT_THAT(ptx_of("load"), AllOf(HasSubstr(".entry store"), HasSubstr("ld.global")));
}

TEST_F(Ir, WithoutKernpackIrTheMessageSaysWhatToInstall) {
  fs::copy_file(KERNPACK_PROGRAM, path("kernpack"));
  write("k.ll", "");
  write("m.yaml", "package: p\nkernels: {k: {sources: k.ll}}");
  EXPECT_THAT(output_of(run({path("kernpack"), "build", "m.yaml", "-o", "p.kernpack"}), false),
              AllOf(HasSubstr("m.yaml:2:24: error"), HasSubstr("llvm-22-dev")));
}

TEST_F(Ir, ASlotIsCheckedAgainstItsSignatureAndInlined) {
  write("f.ll",
        "define float @good(float %x) {\n %y = fmul float %x, 3.0\n ret float %y\n}\ndefine float "
        "@bad(i32 %x) {\n ret float 0.0\n}\n");
  EXPECT_THAT(build_error(with_slot("sources: f.ll, impl: bad")),
              AllOf(HasSubstr("m.yaml:5:"), HasSubstr("it means f4(f4), and the code has f4(i4)")));
  EXPECT_THAT(build_error(with_slot("sources: f.ll, impl: absent")),
              AllOf(HasSubstr("m.yaml:5:"), HasSubstr("absent")));
  set("KERNPACK_DUMP", path("dump"));
  build(with_slot("sources: f.ll, impl: good", "options: {fastmath: true}"), "--arch 75,120");
  EXPECT_THAT(kernpack::detail::folder_entries(path("dump")),
              testing::Contains(testing::EndsWith("-sm_75.ll")));
  for (const char* device : {"9.0", "12.0"})
    EXPECT_THAT(ptx_of("k", device), AllOf(HasSubstr("mul.ftz.f32"), lacks("call")));
}

TEST_F(Ir, BoolsAndStructsByValueAreAdapted) {
  write("d.cuh", "struct P { int a; float b; };\n__device__ bool f(P, bool);\n");
  write("k.cu", "__global__ void k(P* p) { p->a = f(*p, p->b > 0); }\n");
  write("f.ll",
        "%P = type {i32, float}\ndefine zeroext i1 @g(ptr byval(%P) align 4 %p, i1 zeroext %b) {\n "
        "%a = load i32, ptr %p\n"
        " %c = icmp eq i32 %a, 7007\n %r = and i1 %b, %c\n ret i1 %r\n}\n");
  build(
      "sources: d.cuh\nkernels: {k: {sources: k.cu, uses: s}}\nslots: {s: {sources: f.ll, "
      "function: f, signature: 'bool(P, bool)', impl: g}}",
      "");
  EXPECT_THAT(ptx_of("k"), AllOf(HasSubstr("7007"), lacks("call")));
}

TEST_F(Ir, AKernelCallsACppSlotOfTheSameTypes) {
  const auto manifest = [&](const std::string& type) {
    write("k.ll", "declare " + type + " @f(" + type + ")\ndefine void @k(ptr %p) {\n %x = load " +
                      type + ", ptr %p\n %y = call " + type + " @f(" + type + " %x)\n store " +
                      type + " %y, ptr %p\n ret void\n}\n");
    write("s.cuh",
          "extern \"C\" __device__ int f(int);\n__device__ inline int g(int x) { return x * 9009; "
          "}\n");
    return "kernels: {k: {sources: k.ll, signature: void(int*), uses: s}}\nslots: {s: {sources: "
           "s.cuh, function: f, signature: int(int), impl: g}}";
  };
  EXPECT_THAT(build_error(manifest("float")),
              HasSubstr("calls 'f' as f4(f4), but slot 's' defines it as i4(i4)"));
  build(manifest("i32"), "");
  EXPECT_THAT(ptx_of("k"), AllOf(HasSubstr("9009"), lacks("call")));
}

TEST_F(Ir, TheSampleKernelsKeepTheirGlobalsBoundsAndDebugInformation) {
  build(R"(kernels:
  globals: {sources: host_visible_globals.ll, entry: k, globals: [flag, readonly, cst, untouched]}
  mlir: {sources: mlir_kernel.ll, entry: k, options: {max_registers: 24, lineinfo: true}}
  debug: {sources: [debug_kernel.ll, debug_function.ll], entry: k, options: {debug: true}}
  linked: {sources: debug_kernel.ll, entry: k, link: debug_function.ll})",
        cases + " --arch 75,120");
  for (const char* device : {"9.0", "12.0"}) {
    EXPECT_THAT(ptx_of("globals", device), AllOf(HasSubstr("[flag]"), HasSubstr("[readonly]"),
                                                 HasSubstr("[cst]"), lacks("k2")));
    EXPECT_THAT(ptx_of("mlir", device), HasSubstr(".maxntid 128"));
    EXPECT_THAT(link("debug", device), HasSubstr(".debug_line"));
    EXPECT_THAT(ptx_of("linked", device), lacks("call"));
  }
}

TEST_F(Ir, ThePolyglotMetricsLeaveNoCall) {
  if (!fs::exists(KERNPACK_PYTHON)) GTEST_SKIP() << "there is no Python with numba-cuda";
  succeeds("build " KERNPACK_SOURCE
           "/manifests/polyglot/polyglot.yaml -o p.kernpack --forms lto --python " KERNPACK_PYTHON);
  for (const std::string metric : {"l2", "l1", "chebyshev"})
    EXPECT_THAT(ptx_of("scan metric=" + metric), lacks("call")) << metric;
}

TEST_F(Ir, PythonsPathStartsWhereTheBuildDoes) {
  if (!fs::exists(KERNPACK_PYTHON)) GTEST_SKIP() << "there is no Python with numba-cuda";
  write("here.py", "A = 9000\n");
  write("src/there.py", "B = 9\n");
  write("kernels/k.py", "from here import A\nfrom there import B\ndef k(p):\n    p[0] = A + B\n");
  set("PYTHONPATH", "src:");
  build("kernels: {k: {sources: kernels/k.py, signature: void(int*)}}",
        "--python " KERNPACK_PYTHON);
  EXPECT_THAT(ptx_of("k"), HasSubstr("9009"));
}

TEST_F(Ir, PythonReadsPlainCharWithNvccsSign) {
  if (!fs::exists(KERNPACK_PYTHON)) GTEST_SKIP() << "there is no Python with numba-cuda";
  write("k.py", "def k(plain, other, out):\n    out[0] = plain[0]\n    out[1] = other[0]\n");
  set("NVCC_APPEND_FLAGS", "-Xcicc=--unsigned_chars");
  build("kernels: {k: {sources: k.py, signature: 'void(const char*, signed char*, int*)'}}",
        "--python " KERNPACK_PYTHON);
  EXPECT_THAT(ptx_of("k"), AllOf(HasSubstr(".u8"), HasSubstr(".s8")));
}

TEST_F(Ir, APythonKernelCallsACppSlot) {
  if (!fs::exists(KERNPACK_PYTHON)) GTEST_SKIP() << "there is no Python with numba-cuda";
  write("k.py",
        "from numba import cuda\nf = cuda.declare_device('f', 'int32(int32)', abi='c')\ndef "
        "k(p):\n    p[0] = f(p[0])\n");
  write(
      "s.cuh",
      "extern \"C\" __device__ int f(int);\n__device__ inline int g(int x) { return x * 9009; }\n");
  build(
      "kernels: {k: {sources: k.py, signature: void(int*), uses: s}}\nslots: {s: {sources: s.cuh, "
      "function: f, signature: int(int), impl: g}}",
      "--python " KERNPACK_PYTHON);
  EXPECT_THAT(ptx_of("k"), AllOf(HasSubstr("9009"), lacks("call")));
}

}  // namespace
