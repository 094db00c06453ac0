// The command line's contract: roots, names, prototypes, options and failures.
#include "toolchain.hpp"

namespace kernpack::ir_test {
namespace {

constexpr const char* overloads = R"(
  define float @_ZN2ns5scaleEf(float %x) { ret float %x }
  define double @_ZN2ns5scaleEd(double %x) { ret double %x }
  define i32 @_ZN2ns4pickILi3EEEii(i32 %x) { ret i32 %x }
  @_ZN2ns4flagE = internal addrspace(1) constant i32 1)";

TEST(Roots, DemangledNamesGiveTheRealSymbols) {
  const Outcome outcome =
      compile({write_file("a.ll", overloads), "--function", "ns::scale(double)=a", "--function",
               "ns::pick<3>=b", "--global", "ns::flag"});
  EXPECT_THAT(outcome.symbols, ElementsAre(testing::Pair("ns::flag", "_ZN2ns4flagE"),
                                           testing::Pair("ns::pick<3>", "_ZN2ns4pickILi3EEEii"),
                                           testing::Pair("ns::scale(double)", "_ZN2ns5scaleEd")));
  EXPECT_THAT(outcome.prototypes.at("a"), ElementsAre("f8", "f8"));
  EXPECT_THAT(outcome.ptx, ContainsRegex("\\.visible \\.global[^;]*_ZN2ns4flagE"));
}

TEST(Roots, AnAmbiguousOrMissingNameListsTheCandidates) {
  const std::string path = write_file("a.ll", overloads);
  EXPECT_EQ(run({path, "--function", "ns::scale=a"}).errors,
            path +
                ": error: 'ns::scale' is ambiguous; it could be: ns::scale(double), "
                "ns::scale(float)\n");
  EXPECT_THAT(
      run({path, "--kernel", "other"}).errors,
      HasSubstr("no function 'other' is defined; the functions are: int ns::pick<3>(int), "));
  EXPECT_THAT(run({path, "--global", "other"}).errors, HasSubstr("no variable 'other'"));
}

TEST(Roots, AKernelMustReturnVoid) {
  EXPECT_THAT(run({write_file("a.ll", overloads), "--kernel", "ns::pick<3>"}).errors,
              HasSubstr("in function 'int ns::pick<3>(int)': a kernel must return void"));
}

TEST(Roots, TwoSourcesWithTheSameNamesLinkTogether) {
  const std::string path = write_file("a.ll", R"(
    define i32 @step(i32 %x) noinline { %r = mul i32 %x, %x  ret i32 %r }
    define i32 @f(i32 %x) { %r = call i32 @step(i32 %x)  ret i32 %r })");
  const Outcome first = compile({path, "--function", "f=first"});
  const Outcome second = compile({path, "--function", "f=f"});
  EXPECT_THAT(first.ptx, Not(ContainsRegex("\\.visible[^{]* (step|f)\\(")));
  EXPECT_THAT(second.ptx, ContainsRegex("\\.visible[^{]* f\\("));
  EXPECT_THAT(link({first.ptx, second.ptx}, "90"), IsCubin());
}

TEST(Roots, ExportAllKeepsVisibleDefinitionsOnly) {
  const Outcome outcome = compile({write_file("a.ll", R"(
    @table = addrspace(1) global i32 5
    define linkonce_odr i1 @shown() { ret i1 true }
    define internal void @hidden() { ret void })"),
                                   "--export-all"});
  EXPECT_THAT(outcome.ptx, testing::AllOf(HasSubstr(" shown("), Not(HasSubstr("hidden"))));
  const std::string caller = nvcc_ltoir(R"(
    extern "C" __device__ bool shown();
    extern __device__ int table;
    __global__ void k(int* out) { *out = shown() + table; })");
  EXPECT_THAT(link_to_ptx({caller, outcome.ltoir}, "90"),
              testing::AllOf(Not(HasCall()), Not(HasSubstr(".extern"))));
}

TEST(Roots, AnEarlierModuleMaySupplyALinkonceFunction) {
  const std::string first = write_file("a.ll", "define linkonce_odr i32 @f() { ret i32 42 }");
  const std::string second =
      kernel_file("%r = call i32 @f()\nstore i32 %r, ptr %p", "declare i32 @f()");
  const Outcome outcome = compile({first, second, "--kernel", "k"});
  EXPECT_THAT(outcome.ptx, HasSubstr(" 42;"));
  EXPECT_EQ(outcome.depfile, first + "\n" + second + "\n");
}

TEST(Roots, UnreachableCodeIsNotJudged) {
  const std::string path = kernel_file("", "define fp128 @unused(fp128 %x) { ret fp128 %x }");
  EXPECT_THAT(compile({path, "--kernel", "k"}).ptx, HasSubstr(".visible .entry k("));
}

TEST(Roots, KernelsKeepTheirParametersAndLaunchAttributes) {
  const std::string path = write_file("a.ll", R"(
    define ptx_kernel void @k(i1 %b, half %h, ptr byval([4 x i32]) align 16 "nvvm.grid_constant" %s)
        "nvvm.maxntid"="32,2" "nvvm.minctasm"="2" "nvvm.maxclusterrank"="4" {
      call void asm sideeffect "// $0", "l"(ptr %s)
      ret void
    })");
  for (const char* arch : {"90", "120"}) {
    const Outcome outcome = compile({path, "--kernel", "k"}, arch);
    EXPECT_THAT(outcome.prototypes.at("k"), ElementsAre("v0", "i1", "f2", "s16"));
    EXPECT_THAT(outcome.ptx,
                ContainsRegex("8 k_param_0.*k_param_1\\[2\\].*align 16 .b8 k_param_2\\[16"));
    for (const char* text :
         {".maxntid 32, 2", ".minnctapersm 2", ".maxclusterrank 4", "cvta.param"}) {
      EXPECT_THAT(outcome.ptx, HasSubstr(text));
    }
  }
}

TEST(Roots, KernelsKeepTheirClusterAndBlockShapes) {
  const std::string path = write_file("a.ll", R"(
    define ptx_kernel void @k() "nvvm.cluster_dim"="2,1,1" "nvvm.reqntid"="64" { ret void })");
  for (const char* arch : {"90", "120"}) {
    EXPECT_THAT(link_to_ptx({compile({path, "--kernel", "k"}, arch).ltoir}, arch),
                testing::AllOf(HasSubstr(".reqnctapercluster 2, 1, 1"), HasSubstr(".reqntid 64")));
  }
}

TEST(CallingConvention, AnExportedFunctionInlinesIntoAnNvccKernel) {
  const Outcome outcome = compile({write_file("a.ll", R"(
    define void @f(ptr sret({float, i32}) %out, i1 %flag, half %h, <4 x float> %v,
                   ptr addrspace(1) %p) {
      %a = fpext half %h to float
      %b = extractelement <4 x float> %v, i32 3
      %c = select i1 %flag, float %a, float %b
      store float %c, ptr %out
      store float %c, ptr addrspace(1) %p
      ret void
    })"),
                                   "--function", "f=slot"},
                                  "75");
  EXPECT_THAT(outcome.prototypes.at("slot"), ElementsAre("s8", "i1", "f2", "s16", "p8"));
  const std::string kernel = nvcc_ltoir(R"(
    #include <cuda_fp16.h>
    struct Pair { float key; int value; };
    extern "C" __device__ Pair slot(bool, __half, float4, float*);
    __global__ void k(float* p, bool b, __half h, float4 v) { p[1] = slot(b, h, v, p).key; })");
  EXPECT_THAT(link_to_ptx({kernel, outcome.ltoir}, "90"),
              testing::AllOf(HasSubstr("cvt.f32.f16"), Not(HasCall())));
}

TEST(CallingConvention, AnNvccFunctionInlinesIntoAnIrKernel) {
  const Outcome outcome =
      compile({kernel_file("%r = call i1 @slot(ptr byval({i32, i16}) %q)\nstore i1 %r, ptr %p",
                           "declare i1 @slot(ptr byval({i32, i16}))\ndeclare void @never_called()"),
               "--kernel", "k"},
              "75");
  EXPECT_THAT(outcome.prototypes,
              ElementsAre(testing::Key("k"), testing::Pair("slot", ElementsAre("i1", "s8"))));
  EXPECT_THAT(outcome.ptx, ContainsRegex("\\.extern \\.func[^;]* slot"));
  const std::string slot = nvcc_ltoir(R"(
    struct Key { int high; short low; };
    extern "C" __device__ bool slot(Key key) { return key.high == 1234; })");
  EXPECT_THAT(link_to_ptx({outcome.ltoir, slot}, "90", {"-kernels-used=k"}),
              testing::AllOf(HasSubstr("1234"), Not(HasCall())));
}

TEST(Options, DebugInformationAppearsOnlyWhenAskedFor) {
  const Strings plain = {case_file("numba_raises.ll"), "--export-all"};
  EXPECT_THAT(compile(plain).ptx, Not(HasSubstr(".loc\t")));
  EXPECT_THAT(compile({plain[0], plain[1], "--lineinfo"}).ptx,
              testing::AllOf(HasSubstr(".loc\t"), Not(HasSubstr(", debug"))));
  const Outcome debug = compile({plain[0], plain[1], "--debug"});
  EXPECT_THAT(debug.ptx, HasSubstr(".target sm_90, debug"));
  EXPECT_THAT(debug.dump, HasSubstr("DILocalVariable(name: \"n\""));
}

TEST(Options, LineTablesLinkWithThoseOfNvcc) {
  const std::string kernel = nvcc_ltoir(R"(
    extern "C" __device__ float slot(float, float*);
    __global__ void k(float* p) { *p = slot(*p, p + 1); })",
                                        "-lineinfo");
  const Outcome outcome =
      compile({case_file("debug_function.ll"), "--function", "f=slot", "--lineinfo"}, "75");
  for (const char* arch : {"90", "120"}) {
    EXPECT_THAT(link_to_ptx({kernel, outcome.ltoir}, arch),
                testing::AllOf(HasSubstr("f.py"), HasSubstr("nvcc.cu"), Not(HasCall())));
    EXPECT_THAT(link({kernel, outcome.ltoir}, arch, {"-lto"}), HasSubstr(".debug_line"));
  }
}

TEST(Options, OptZeroLeavesCalls) {
  const std::string path = kernel_file("call void @f(ptr %p)",
                                       "define void @f(ptr %p) { store i32 1, ptr %p\nret void }");
  EXPECT_THAT(compile({path, "--kernel", "k", "--opt", "0"}).ptx, HasCall());
  EXPECT_THAT(compile({path, "--kernel", "k"}).ptx, Not(HasCall()));
}

TEST(Options, ASuffixReachesThePtx) {
  EXPECT_THAT(compile({kernel_file(""), "--kernel", "k"}, "100f").ptx,
              HasSubstr(".target sm_100f"));
}

TEST(Failures, BadInputsAreNamed) {
  const std::string text = write_file("a.ll", "\ndefine void @k() { nonsense }");
  EXPECT_THAT(run({text}).errors, StartsWith(text + ":2:20: error: expected instruction"));
  const std::string bitcode = write_file("a.bc", "BC\xC0\xDE and no more");
  EXPECT_THAT(run({bitcode}).errors, StartsWith(bitcode + ": error: cannot read the bitcode"));
  EXPECT_THAT(run({"absent.ll"}).errors, StartsWith("absent.ll: error: cannot read it"));
  const std::string host = write_file("host.ll", "target triple = \"x86_64-linux-gnu\"");
  EXPECT_THAT(run({host}).errors,
              StartsWith(host + ": error: the module is for 'x86_64-linux-gnu'"));
  const std::string again = write_file("again.ll", "define void @k() { ret void }");
  EXPECT_THAT(run({kernel_file(""), again}).errors,
              testing::AllOf(StartsWith(again + ": error: "), HasSubstr("multiply defined")));
}

TEST(Failures, IrFromANewerLlvmIsNamedAsSuch) {
  const auto errors = [](const std::string& body, const std::string& rest = "") {
    return run({kernel_file(body, rest), "--kernel", "k"}).errors;
  };
  const std::string stated = "!llvm.ident = !{!9}\n!9 = !{!\"clang version 99.1.0\"}\n";
  EXPECT_THAT(errors("%y = novelty float %x", stated), HasSubstr("This is IR from a newer LLVM"));
  EXPECT_THAT(errors("%y = fmul float %x, f0x3FB8AA3B"),
              testing::AnyOf("", HasSubstr("This is IR from a newer LLVM")));
  EXPECT_THAT(errors("%y = novelty float %x", "source_filename = \"m\"\n"),
              HasSubstr("This may be IR from a newer LLVM"));
  EXPECT_THAT(errors("%y = novelty float %x"), Not(HasSubstr("newer")));
}

std::string with_short_pointers(const std::string& body) {
  return write_file("short.ll", R"(
    target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-i64:64-n16:32:64"
    @tile = external addrspace(3) global [0 x i8], align 16
    define ptx_kernel void @k(ptr addrspace(1) %p, i32 %n) {
      %at = getelementptr i32, ptr addrspace(3) @tile, i32 %n
      )" + body + "\n  ret void\n}\n");
}

TEST(ShortPointers, StayShortInInlinePtx) {
  const Outcome outcome = compile({with_short_pointers(R"(
      %both = call {ptr addrspace(3), i32} asm sideeffect "add.u32 $0, $2, 4; ld.shared.u32 $1, [$2];",
          "=r,=r,r"(ptr addrspace(3) %at)
      %next = extractvalue {ptr addrspace(3), i32} %both, 0
      %value = load i32, ptr addrspace(3) %next
      store i32 %value, ptr addrspace(1) %p)"),
                                   "--kernel", "k"});
  EXPECT_THAT(outcome.ptx, ContainsRegex("add.u32 %r[0-9]+, %r[0-9]+, 4;"));
  EXPECT_THAT(link({outcome.ltoir}, "90", {"-lto"}), IsCubin());
}

TEST(ShortPointers, AreRefusedInMemoryWhereTheirWidthShows) {
  EXPECT_THAT(
      run({with_short_pointers("store ptr addrspace(3) %at, ptr addrspace(1) %p"), "--kernel", "k"})
          .errors,
      HasSubstr("'k' keeps 32-bit pointers in memory"));
}

TEST(Failures, AMissingToolkitOrUnknownArchitectureIsExplained) {
  EXPECT_THAT(run({kernel_file(""), "--nvvm", "/absent/libnvvm.so"}).errors,
              HasSubstr("kernel.ll: error: cannot load libNVVM"));
  EXPECT_THAT(run({kernel_file("")}, "91").errors, HasSubstr("compute_91"));
  EXPECT_EQ(run({kernel_file("")}, "hopper").status, 2);
}

TEST(Failures, ACrashOfLibnvvmIsAnOrdinaryError) {
  // libNVVM crashes on a result that is too wide for its register.
  const std::string path =
      kernel_file("%r = call i256 asm \"mov $0;\", \"=r\"()\nstore i256 %r, ptr %p");
  const Outcome outcome = run({path, "--kernel", "k"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors,
              HasSubstr(path + ": error: libNVVM could not compile this for sm_90: it "));
  EXPECT_THAT(outcome.files, ElementsAre());
}

TEST(Failures, AnUnwritableOutputTakesTheOthersWithIt) {
  const Outcome outcome = run({kernel_file(""), "--kernel", "k", "--describe", "/absent/out.json"});
  EXPECT_THAT(outcome.errors, StartsWith("/absent/out.json: error: cannot write it"));
  EXPECT_THAT(outcome.files, ElementsAre());
}

}  // namespace
}  // namespace kernpack::ir_test
