// Runs what kernpack-ir compiles. The tests skip without a GPU.
//
// KERNPACK_IR_CUBINS names a folder where linked cubins are stored and looked for. Running these
// tests once where LLVM is, and again where the GPU is, lets the two be different machines.
#include <cuda.h>
#include <dlfcn.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <regex>

#include "toolchain.hpp"

namespace kernpack::ir_test {
namespace {

using Words = std::vector<uint32_t>;

void* driver_function(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  return library != nullptr ? dlsym(library, name) : nullptr;
}

// The second macro sees the versioned name that cuda.h gives the function.
#define DRIVER(function) DRIVER_NAMED(function)
#define DRIVER_NAMED(function) reinterpret_cast<decltype(&(function))>(driver_function(#function))

void check(CUresult status) {
  if (status != CUDA_SUCCESS) throw std::runtime_error(fmt::format("CUDA error {}", +status));
}

// The tests link for sm_90, so they need a device of that generation.
bool open_hopper() {
  int major = 0;
  CUcontext context = nullptr;
  return DRIVER(cuInit) != nullptr && DRIVER(cuInit)(0) == CUDA_SUCCESS &&
         DRIVER(cuDeviceGetAttribute)(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0) ==
             CUDA_SUCCESS &&
         major == 9 && DRIVER(cuDevicePrimaryCtxRetain)(&context, 0) == CUDA_SUCCESS &&
         DRIVER(cuCtxSetCurrent)(context) == CUDA_SUCCESS;
}

const Words& input() {
  static const Words words = [] {
    Words result(4096);
    std::ranges::generate(result, std::mt19937(1));  // NOLINT(bugprone-random-generator-seed)
    return result;
  }();
  return words;
}

class Module {
 public:
  explicit Module(const std::string& cubin) {
    check(DRIVER(cuModuleLoadData)(&module_, cubin.data()));
  }
  ~Module() { DRIVER(cuModuleUnload)(module_); }
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  void launch(const std::string& kernel, std::vector<void*> arguments) const {
    CUfunction function = nullptr;
    check(DRIVER(cuModuleGetFunction)(&function, module_, kernel.c_str()));
    CUlaunchAttribute cluster{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    cluster.value.clusterDim = {2, 1, 1};
    const unsigned attribute_count = kernel == "clusters" ? 1 : 0;
    const CUlaunchConfig config{2, 1, 1, 64, 1, 1, 256, nullptr, &cluster, attribute_count};
    check(DRIVER(cuLaunchKernelEx)(&config, function, arguments.data(), nullptr));
    ASSERT_EQ(DRIVER(cuCtxSynchronize)(), CUDA_SUCCESS) << kernel;
  }

  // Launches kernel(in, out), or with `only_output` kernel(out), and returns what it wrote.
  [[nodiscard]] Words output_of(const std::string& kernel, bool only_output = false) const {
    Words words(input().size());
    const std::size_t bytes = words.size() * sizeof(uint32_t);
    CUdeviceptr in = 0;
    check(DRIVER(cuMemAlloc)(&in, 2 * bytes));
    CUdeviceptr out = in + bytes;
    check(DRIVER(cuMemcpyHtoD)(in, input().data(), bytes));
    check(DRIVER(cuMemcpyHtoD)(out, words.data(), bytes));
    launch(kernel, {only_output ? &out : &in, &out});
    check(DRIVER(cuMemcpyDtoH)(words.data(), out, bytes));
    check(DRIVER(cuMemFree)(in));
    return words;
  }

  void write(const std::string& variable, uint32_t value) const {
    check(DRIVER(cuMemcpyHtoD)(address_of(variable), &value, sizeof(value)));
  }

  [[nodiscard]] uint32_t read(const std::string& variable) const {
    uint32_t value = 0;
    check(DRIVER(cuMemcpyDtoH)(&value, address_of(variable), sizeof(value)));
    return value;
  }

 private:
  [[nodiscard]] CUdeviceptr address_of(const std::string& variable) const {
    CUdeviceptr address = 0;
    check(DRIVER(cuModuleGetGlobal)(&address, nullptr, module_, variable.c_str()));
    return address;
  }

  CUmodule module_ = nullptr;
};

class Gpu : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_gpu && folder == nullptr) GTEST_SKIP() << "there is no sm_90 GPU";
  }

  [[nodiscard]] std::string cubin(const std::string& name,
                                  const std::function<std::string()>& build) const {
    if (folder == nullptr) return build();
    const std::string path = fmt::format("{}/{}.cubin", folder, name);
    if (!std::filesystem::exists(path)) {
      const std::string bytes = build();
      std::ofstream(path, std::ios::binary) << bytes;
    }
    return read_file(path);
  }

  // One cubin for each way that the program's output reaches a device.
  [[nodiscard]] std::map<std::string, std::string> cubins(const std::string& name,
                                                          const std::function<Strings()>& arguments,
                                                          const std::string& arch = "75") const {
    const auto build = [&](bool lto) {
      const Outcome outcome = compile(arguments(), arch);
      return lto ? link({outcome.ltoir}, "90", {"-lto"}) : link(outcome.modules, "90");
    };
    return {{name + " by PTX", cubin(name + "_ptx", [&] { return build(false); })},
            {name + " by LTO", cubin(name + "_lto", [&] { return build(true); })}};
  }

  void expect_corpus_to_match_nvcc(const std::string& stem, const std::string& extension,
                                   const std::string& arch, const Strings& kernels) const {
    if (KERNPACK_HAS_CLANG == 0) GTEST_SKIP() << "clang 22 was not found";
    const auto file = [&](const char* mode) { return corpus_file(stem + "_" + mode + extension); };
    auto ours = cubins(stem + "_O0", [&] { return Strings{file("O0"), "--export-all"}; }, arch);
    ours.merge(cubins(stem + "_O2", [&] { return Strings{file("O2"), "--export-all"}; }, arch));
    ours["debug"] = cubin(stem + "_g", [&] {
      return link(compile({file("g"), "--export-all", "--debug"}).modules, "90", {"-g"});
    });
    const std::string theirs =
        cubin(stem + "_nvcc", [&] { return link({read_file(corpus_file(stem + ".ptx"))}, "90"); });
    if (!has_gpu) GTEST_SKIP() << "stored the cubins";
    for (const std::string& kernel : kernels) {
      SCOPED_TRACE(kernel);
      const Words expected = Module(theirs).output_of(kernel);
      EXPECT_THAT(expected, testing::Contains(Not(0))) << kernel;
      for (const auto& [route, image] : ours) {
        const Words actual = Module(image).output_of(kernel);
        const auto [at, wanted] = std::ranges::mismatch(actual, expected);
        EXPECT_TRUE(at == actual.end())
            << kernel << ", " << route << ": word " << at - actual.begin() << " is " << *at
            << ", not " << *wanted;
      }
    }
  }

  const bool has_gpu = open_hopper();
  const char* folder = std::getenv("KERNPACK_IR_CUBINS");
};

TEST_F(Gpu, GeneralKernelsFromClangMatchNvcc) {
  expect_corpus_to_match_nvcc(
      "general", ".bc", "75",
      {"shared_memory", "shuffles", "atomics", "printing", "halves", "arithmetic",
       "structs_by_value", "function_pointers", "tensor_cores"});
}

TEST_F(Gpu, HopperKernelsFromClangMatchNvcc) {
  expect_corpus_to_match_nvcc("hopper", ".ll", "90",
                              {"warp_reductions", "asynchronous_copies", "clusters"});
}

TEST_F(Gpu, CallsBetweenCompilersPassEveryKindOfValue) {
  if (KERNPACK_HAS_CLANG == 0) GTEST_SKIP() << "clang 22 was not found";
  const auto nvcc = [](const std::string& name) { return read_file(corpus_file(name)); };
  std::map<std::string, std::string> mixed;
  for (const std::string ours : {"CALLER", "CALLEE"}) {
    const std::string theirs = ours == "CALLER" ? "CALLEE" : "CALLER";
    const auto clang = [&] { return compile({corpus_file(ours + ".ll"), "--export-all"}, "75"); };
    mixed[ours + " by PTX"] =
        cubin(ours + "_ptx", [&] { return link({clang().ptx, nvcc(theirs + ".ptx")}, "90"); });
    mixed[ours + " by LTO"] = cubin(ours + "_lto", [&] {
      return link({clang().ltoir, nvcc(theirs + ".ltoir")}, "90", {"-lto"});
    });
  }
  const std::string reference =
      cubin("slots_nvcc", [&] { return link({nvcc("CALLER.ptx"), nvcc("CALLEE.ptx")}, "90"); });
  if (!has_gpu) GTEST_SKIP() << "stored the cubins";
  for (const char* kernel : {"values", "pointer_in_struct"}) {
    for (const auto& [route, image] : mixed) {
      EXPECT_EQ(Module(image).output_of(kernel), Module(reference).output_of(kernel)) << route;
    }
  }
}

// `operation` gives %r of type `result` from %a and %b. The answers follow LLVM's reference manual.
struct Rule {
  std::string type;
  std::string a;
  std::string b;
  std::string operation;
  std::string result;
  uint32_t bits;
};

const std::vector<Rule>& rules() {
  const std::string nan = "0x7FF8000000000000";
  const auto is_nan = [](const std::string& call) { return call + "\n%r = fcmp uno float %t, %t"; };
  const auto high_word = [](const std::string& call) {
    return call + "\n%h = lshr i128 %t, 96\n%r = trunc i128 %h to i32";
  };
  static const std::vector<Rule> all = {
      {"float", nan, "1.0", is_nan("%t = call float @llvm.maximum.f32(float %a, float %b)"), "i1",
       1},
      {"float", "0.0", "-0.0", "%r = call float @llvm.minimum.f32(float %a, float %b)", "float",
       0x80000000},
      {"float", nan, "1.0", "%r = call float @llvm.minnum.f32(float %a, float %b)", "float",
       0x3f800000},
      {"float", nan, "0.0", "%r = call i32 @llvm.fptosi.sat.i32.f32(float %a)", "i32", 0},
      {"double", nan, "0.0", "%r = call i32 @llvm.fptosi.sat.i32.f64(double %a)", "i32", 0},
      {"float", "300.0", "0.0", "%r = call i8 @llvm.fptosi.sat.i8.f32(float %a)", "i8", 127},
      {"float", "-5.0", "0.0", "%r = call i16 @llvm.fptoui.sat.i16.f32(float %a)", "i16", 0},
      {"double", "1.0e300", "0.0", high_word("%t = call i128 @llvm.fptosi.sat.i128.f64(double %a)"),
       "i32", 0x7fffffff},
      {"float", "-1.0", "0.0", high_word("%t = call i128 @llvm.fptoui.sat.i128.f32(float %a)"),
       "i32", 0},
      {"float", nan, "0.0", high_word("%t = call i128 @llvm.fptosi.sat.i128.f32(float %a)"), "i32",
       0},
      {"float", "0.0", "0.0", "%r = fneg float %a", "float", 0x80000000},
      {"float", "0x41E0000000000000", "3.0", "%r = frem float %a, %b", "float", 0x40000000},
      {"float", "2.5", "0.0", "%r = call float @llvm.round.f32(float %a)", "float", 0x40400000},
      {"float", "2.5", "0.0", "%r = call float @llvm.roundeven.f32(float %a)", "float", 0x40000000},
      {"float", "-0.0", "0.0", "%r = call i1 @llvm.is.fpclass.f32(float %a, i32 32)", "i1", 1},
      {"float", "1.01171875", "0.0", "%r = fptrunc float %a to bfloat", "bfloat", 0x3f82},
      {"bfloat", "1.5", "-2.0", "%r = fmul bfloat %a, %b", "bfloat", 0xc040},
      {"half", "-1.5", "0.0", "%r = call half @llvm.fabs.f16(half %a)", "half", 0x3e00},
      {"i8", "100", "100", "%r = call i8 @llvm.sadd.sat.i8(i8 %a, i8 %b)", "i8", 127},
      {"i8", "200", "100", "%r = call i8 @llvm.uadd.sat.i8(i8 %a, i8 %b)", "i8", 255},
      {"i32", "3", "5", "%r = call i32 @llvm.usub.sat.i32(i32 %a, i32 %b)", "i32", 0},
      {"i32", "-2147483648", "1", "%r = call i32 @llvm.ssub.sat.i32(i32 %a, i32 %b)", "i32",
       0x80000000},
      {"i32", "-7", "0", "%r = call i32 @llvm.abs.i32(i32 %a, i1 false)", "i32", 7},
      {"i16", "4660", "20", "%r = call i16 @llvm.fshl.i16(i16 %a, i16 %a, i16 %b)", "i16", 0x2341},
      {"i64", "-1", "1", "%r = call i8 @llvm.scmp.i8.i64(i64 %a, i64 %b)", "i8", 255},
      {"i65", "-1", "8589934592", "%t = udiv i65 %a, %b\n%r = trunc i65 %t to i32", "i32",
       0xffffffff},
      {"i32", "9", "0", "%r = freeze i32 %a", "i32", 9}};
  return all;
}

// Volatile stack slots keep the optimiser from answering in the GPU's place.
std::string rules_module() {
  std::string functions;
  std::string calls;
  for (std::size_t i = 0; i < rules().size(); ++i) {
    const Rule& rule = rules()[i];
    functions += fmt::format(R"(define {4} @rule{5}() {{
      %s = alloca {0}
      store volatile {0} {1}, ptr %s
      %a = load volatile {0}, ptr %s
      store volatile {0} {2}, ptr %s
      %b = load volatile {0}, ptr %s
      {3}
      ret {4} %r
    }})",
                             rule.type, rule.a, rule.b, rule.operation, rule.result, i);
    calls += fmt::format(
        "%r{0} = call {1} @rule{0}()\n%o{0} = getelementptr i32, ptr %q, i32 {0}\n"
        "store {1} %r{0}, ptr %o{0}\n",
        i, rule.result);
  }
  return kernel_file(calls, functions);
}

TEST_F(Gpu, LoweringsKeepNanRoundingAndSaturationRules) {
  const auto arguments = [] { return Strings{rules_module(), "--kernel", "k"}; };
  auto images = cubins("rules_75", arguments);
  images.merge(cubins("rules_90", arguments, "90"));
  if (!has_gpu) GTEST_SKIP() << "stored the cubins";
  for (const auto& [route, image] : images) {
    Words words(rules().size());
    CUdeviceptr out = 0;
    int unused = 0;
    check(DRIVER(cuMemAlloc)(&out, words.size() * sizeof(uint32_t)));
    check(DRIVER(cuMemsetD32)(out, 0, words.size()));
    Module(image).launch("k", {&out, &out, &unused, &unused});
    check(DRIVER(cuMemcpyDtoH)(words.data(), out, words.size() * sizeof(uint32_t)));
    for (std::size_t i = 0; i < words.size(); ++i) {
      EXPECT_EQ(words[i], rules()[i].bits) << route << ": " << rules()[i].operation;
    }
  }
}

TEST_F(Gpu, EmulatedAtomicsLoseNoUpdateAmong128Threads) {
  const auto images = cubins(
      "atomics",
      [] {
        return Strings{write_file("atomics.ll", R"(define void @k(ptr %in, ptr %out) {
      %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
      %lane = and i32 %t, 3
      %byte = getelementptr i8, ptr %out, i32 %lane
      atomicrmw add ptr %byte, i8 9 monotonic
      %short = getelementptr i8, ptr %out, i32 6
      atomicrmw sub ptr %short, i16 1 acq_rel
      %real = uitofp i32 %t to float
      %most = getelementptr i8, ptr %out, i32 8
      atomicrmw fmax ptr %most, float %real seq_cst
      %brain = getelementptr i8, ptr %out, i32 12
      atomicrmw fadd ptr %brain, bfloat 1.0 monotonic
      %wide = getelementptr i8, ptr %out, i32 16
      atomicrmw add ptr %wide, i128 9223372036854775808 monotonic
      ret void
    })"),
                       "--kernel", "k"};
      },
      "90");
  if (!has_gpu) GTEST_SKIP() << "stored the cubins";
  for (const auto& [route, image] : images) {
    Words words = Module(image).output_of("k");
    words.resize(8);
    EXPECT_THAT(words, ElementsAre(0x20202020, 0xff800000, 0x427c0000, 0x4300, 0, 0, 64, 0))
        << route;
  }
}

TEST_F(Gpu, TheHostAndTheKernelShareListedGlobals) {
  const std::string image = cubin("globals", [] {
    const Outcome outcome =
        compile({case_file("host_visible_globals.ll"), "--kernel", "k", "--global", "flag",
                 "--global", "readonly", "--global", "cst"});
    return link({outcome.ltoir}, "90",
                {"-lto", "-kernels-used=k", "-variables-used=flag,readonly,cst"});
  });
  if (!has_gpu) GTEST_SKIP() << "stored the cubins";
  const Module module(image);
  module.write("readonly", 100);
  module.write("cst", 23);
  EXPECT_EQ(module.output_of("k", true).front(), 123);
  EXPECT_EQ(module.read("flag"), 1);
}

TEST_F(Gpu, ANumbaKernelReportsItsExceptionInItsVariables) {
  const std::regex symbol("(_ZN8__main__\\w+)__errcode__");
  std::smatch match;
  const std::string image = cubin("numba_raises", [&] {
    const std::string text = read_file(case_file("numba_raises.ll"));
    std::regex_search(text, match, symbol);
    const std::string kernel = match[1];
    const Outcome outcome = compile({case_file("numba_raises.ll"), "--kernel", kernel, "--global",
                                     kernel + "__errcode__", "--global", kernel + "__tidx__"});
    return link({outcome.ltoir}, "90",
                {"-lto", "-kernels-used=" + kernel, "-variables-used=__errcode__",
                 "-variables-used=__tidx__"});
  });
  if (!has_gpu) GTEST_SKIP() << "stored the cubins";
  ASSERT_TRUE(std::regex_search(image, match, symbol));
  const std::string kernel = match[1];
  const Module module(image);
  module.write(kernel + "__tidx__", 1000);
  int64_t zero = 0;
  int negative = -1;
  module.launch(kernel, {&zero, &zero, &zero, &zero, &zero, &zero, &zero, &negative});
  EXPECT_EQ(module.read(kernel + "__errcode__"), 1);
  EXPECT_LT(module.read(kernel + "__tidx__"), 64);
}

TEST_F(Gpu, APythonKernelComputesWithSharedMemoryAtomicsAndHalves) {
  if (folder == nullptr && !has_numba()) GTEST_SKIP() << "numba-cuda is not installed";
  const auto images = cubins("python", [] {
    return Strings{write_file("k.py", R"(
from numba import cuda, float32

def k(words, out):
    total = cuda.shared.array(1, float32)
    total[0] = 0
    cuda.syncthreads()
    cuda.atomic.add(total, 0, cuda.shfl_xor_sync(-1, words[cuda.threadIdx.x] % 16, 1))
    cuda.syncthreads()
    out[0] = 1.5
    out[1] = total[0] == sum_of(words)

@cuda.jit(device=True)
def sum_of(words):
    total = 0
    for i in range(64):
        total += words[i] % 16
    return total
)"),
                   "--kernel", "k", "--signature", "void(const unsigned*, __half*)"};
  });
  if (!has_gpu) GTEST_SKIP() << "stored the cubins";
  for (const auto& [route, image] : images) {
    EXPECT_EQ(Module(image).output_of("k").front(), 0x3c003e00) << route;
  }
}

}  // namespace
}  // namespace kernpack::ir_test
