// Each lowering pass, and the writer: what a construct becomes, and what is refused.
#include "toolchain.hpp"

namespace kernpack::ir_test {
namespace {

struct Case {
  std::string name;
  std::string body;  // of the kernel that kernel_file() writes
  std::string expected;
  std::string rest = {};
  Strings archs = {"75", "120"};
  Strings options = {};
};

std::ostream& operator<<(std::ostream& stream, const Case& one) { return stream << one.name; }

std::string name_of(const testing::TestParamInfo<Case>& info) { return info.param.name; }

Outcome run_case(const Case& one, const std::string& arch) {
  Strings arguments = {kernel_file(one.body, one.rest), "--kernel", "k"};
  arguments.insert(arguments.end(), one.options.begin(), one.options.end());
  return run(arguments, arch);
}

// `expected` is a pattern for the PTX.
class Lowering : public testing::TestWithParam<Case> {};

TEST_P(Lowering, Assembles) {
  for (const std::string& arch : GetParam().archs) {
    const Outcome outcome = run_case(GetParam(), arch);
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_THAT(outcome.ptx, ContainsRegex(GetParam().expected)) << arch;
    EXPECT_THAT(link({outcome.ltoir}, arch, {"-lto"}), HasSubstr(".text.k"));
  }
}

// `expected` is part of the message.
class Refusal : public testing::TestWithParam<Case> {};

TEST_P(Refusal, NamesTheSourceAndTheConstruct) {
  const Outcome outcome = run_case(GetParam(), "75");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, ContainsRegex("^[^ ]*kernel.ll: error: "));
  EXPECT_THAT(outcome.errors, HasSubstr(GetParam().expected));
  EXPECT_THAT(outcome.files, ElementsAre());
}

// A body that loads %a and %b of `type`, and stores the %r that `operation` makes of them.
std::string on(const std::string& type, const std::string& operation, std::string result = "") {
  if (result.empty()) result = type;
  return fmt::format("%a = load {0}, ptr %p\n%b = load {0}, ptr %q\n%r = {1}\nstore {2} %r, ptr %p",
                     type, operation, result);
}

std::string call(const std::string& type, const std::string& intrinsic, int count = 1) {
  const std::string second = count == 2 ? ", " + type + " %b" : "";
  return on(type, fmt::format("call {0} @llvm.{1}({0} %a{2})", type, intrinsic, second));
}

const std::vector<Case> atomics = {
    {"RelaxedStaysRelaxedAndSystemWide", "atomicrmw add ptr %p, i32 %n monotonic",
     "atom.relaxed.sys.add.u32"},
    {"SequentialConsistencyIsFenced", "atomicrmw umax ptr %p, i64 1 syncscope(\"device\") seq_cst",
     "fence.sc.gpu; atom.acq_rel.gpu.max.u64"},
    {"LoadAcquires", "load atomic float, ptr %p syncscope(\"block\") acquire, align 4",
     "ld.acquire.cta.b32"},
    {"StoreReleases", "store atomic i8 1, ptr %p release, align 1", "st.release.sys.b8"},
    {"ExchangeJoinsItsTwoOrderings", "cmpxchg ptr %p, ptr null, ptr %q release acquire",
     "atom.acq_rel.sys.cas.b64"},
    {"FenceKeepsItsScope",
     "fence syncscope(\"cluster\") acquire",
     "fence.acq_rel.cluster",
     "",
     {"90"}},
    {"ClusterScopeWidensBeforeHopper",
     "fence syncscope(\"cluster\") seq_cst",
     "fence.sc.gpu",
     "",
     {"75"}},
    {"SharedMemoryIsNamed",
     "atomicrmw fadd ptr addrspacecast (ptr addrspace(3) @s to ptr), float %x monotonic",
     "atom.relaxed.sys.shared.add.f32", "@s = internal addrspace(3) global float undef"},
    {"ByteUpdateLoopsOnItsWord", "atomicrmw add ptr %p, i8 1 acquire", "atom.acquire.sys.cas.b32"},
    {"FloatMaximumLoops", "atomicrmw fmax ptr %p, double 1.0 release", "atom.release.sys.cas.b64"},
    {"BfloatAdditionLoopsBeforeHopper",
     "atomicrmw fadd ptr %p, bfloat 1.0 monotonic",
     "cas.b16",
     "",
     {"75"}},
    {"HalfPairIsOneInstruction", "atomicrmw fadd ptr %p, <2 x half> <half 1.0, half 2.0> monotonic",
     "add.noftz.f16x2"},
    {"WideUpdateLoopsOnHopper", "atomicrmw add ptr %p, i128 1 monotonic", "cas.b128", "", {"90"}},
    {"StackMemoryNeedsNoAtomic",
     "%s = alloca i32\nstore i32 %n, ptr %s\n%r = atomicrmw add ptr %s, i32 1 seq_cst\n"
     "store i32 %r, ptr %p",
     "ld.param[^;]*k_param_2.*st.global"},
    {"NvvmIntrinsicStaysRelaxedAndDeviceWide",
     "call float @llvm.nvvm.atomic.load.add.f32.p0f32(ptr %p, float %x)",
     "atom.relaxed.gpu.add.f32", "declare float @llvm.nvvm.atomic.load.add.f32.p0f32(ptr, float)"}};
INSTANTIATE_TEST_SUITE_P(Atomics, Lowering, testing::ValuesIn(atomics), name_of);

const std::vector<Case> math = {
    {"SineIsAccurate", call("float", "sin.f32"), "cudart_i2opi"},
    {"SineIsApproximateWithFastmath",
     call("float", "sin.f32"),
     "sin.approx",
     "",
     {"75"},
     {"--fastmath"}},
    {"VectorsGoLaneByLane", call("<2 x double>", "floor.v2f64"), "cvt.rmi.f64.*cvt.rmi.f64"},
    {"HalfIsComputedInFloat", call("half", "exp2.f16"), "ex2.approx"},
    {"TwoResultsComeBack",
     on("float", "call {float, i32} @llvm.frexp.f32.i32(float %a)", "{float, i32}"), "st.global"},
    {"CLibraryNamesMeanLibdevice", on("double", "call double @ceil(double %a)"), "cvt.rpi.f64",
     "declare double @ceil(double)"},
    {"MultiplyAddFusesByDefault",
     on("float", "call float @llvm.fmuladd.f32(float %a, float %b, float %x)"), "fma.rn.f32"},
    {"MultiplyAddObeysTheOption",
     on("float", "call float @llvm.fmuladd.f32(float %a, float %b, float %x)"),
     "mul.rn.f32.*add.rn.f32",
     "",
     {"75"},
     {"--fma", "0"}},
    {"DivisionObeysTheOptions",
     on("float", "fdiv float %a, %b"),
     "div\\.(full|approx)\\.ftz",
     "",
     {"75"},
     {"--prec-div", "0", "--ftz", "1"}},
    {"SquareRootObeysTheOption",
     call("float", "sqrt.f32"),
     "sqrt.approx",
     "",
     {"75"},
     {"--prec-sqrt", "0"}}};
INSTANTIATE_TEST_SUITE_P(Math, Lowering, testing::ValuesIn(math), name_of);

const std::vector<Case> intrinsics = {
    {"MinimumStaysVisibleToTheOptimiser",
     "%r = call i32 @llvm.umin.i32(i32 40, i32 77)\n%s = add i32 %r, 2\nstore i32 %s, ptr %p",
     " 42;"},
    {"MaximumPropagatesNan", call("float", "maximum.f32", 2), "max.NaN.f32", "", {"80", "120"}},
    {"SaturatingVectors", call("<4 x i8>", "sadd.sat.v4i8", 2), "st.global"},
    {"WideSaturatingConversions",
     on("float", "call i128 @llvm.fptosi.sat.i128.f32(float %a)", "i128"), "setp"},
    {"WideBitCounts", call("i128", "ctpop.i128"), "popc.b64.*popc.b64"},
    {"Reductions", on("<4 x i32>", "call i32 @llvm.vector.reduce.smax.v4i32(<4 x i32> %a)", "i32"),
     "max.s32"},
    {"MaskedLoads",
     "%m = load <2 x i1>, ptr %q\n%r = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr %q, i32 4, "
     "<2 x i1> %m, <2 x i32> zeroinitializer)\nstore <2 x i32> %r, ptr %p",
     "bra", "declare <2 x i32> @llvm.masked.load.v2i32.p0(ptr, i32, <2 x i1>, <2 x i32>)"},
    {"HintsAreDropped",
     "call void @llvm.assume(i1 true) [\"align\"(ptr %p, i64 16)]\n"
     "%r = call i32 @llvm.expect.i32(i32 %n, i32 0)\nstore i32 %r, ptr %p",
     "st.global"},
    {"BranchesForOtherTargetsAreRemoved",
     "%arch = call i32 @__nvvm_reflect(ptr @query)\n%new = icmp uge i32 %arch, 800\n"
     "br i1 %new, label %fast, label %done\nfast:\ncall void @llvm.nvvm.cp.async.wait.all()\n"
     "br label %done\ndone:\nstore i32 %arch, ptr %p",
     " 750;",
     "declare i32 @__nvvm_reflect(ptr)\n@query = private constant [12 x i8] c\"__CUDA_ARCH\\00\"",
     {"75"}},
    {"MatrixLoads",
     "%s = addrspacecast ptr %q to ptr addrspace(3)\n%r = call {i32, i32} "
     "@llvm.nvvm.ldmatrix.sync.aligned.m8n8.x2.b16.p3(ptr addrspace(3) %s)\nstore {i32, i32} %r, "
     "ptr %p",
     "ldmatrix.sync.aligned.m8n8.x2.shared.b16"},
    {"PredicateResults",
     on("i32", "call {i32, i1} @llvm.nvvm.elect.sync(i32 -1)", "{i32, i1}"),
     "elect.sync",
     "",
     {"90", "120"}},
    {"WarpgroupInstructions",
     "call void @llvm.nvvm.wgmma.wait_group.sync.aligned(i64 1)",
     "wgmma.wait_group.sync.aligned +1",
     "",
     {"90a"}},
    {"BulkCopiesIntoClusterMemory",
     "%g = addrspacecast ptr %q to ptr addrspace(1)\n"
     "call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) addrspacecast "
     "(ptr addrspace(3) @s to ptr addrspace(7)), ptr addrspace(3) @s, ptr addrspace(1) %g, i32 %n, "
     "i16 0, i64 0, i1 false, i1 false)",
     "cp.async.bulk.shared::cluster.global",
     "@s = internal addrspace(3) global [64 x i64] undef",
     {"90", "120"}},
    {"TensorMemory",
     "%t = load ptr addrspace(6), ptr %q\n%r = call i32 @llvm.nvvm.tcgen05.ld.32x32b.x1("
     "ptr addrspace(6) %t, i1 false)\nstore i32 %r, ptr %p",
     "tcgen05.ld.sync.aligned.32x32b.x1",
     "",
     {"100a"}}};
INSTANTIATE_TEST_SUITE_P(Intrinsics, Lowering, testing::ValuesIn(intrinsics), name_of);

const std::vector<Case> instructions = {
    {"Negation", on("float", "fneg float %a"), "neg.f32"},
    {"FreezeOfAnAggregate", on("{i8, ptr}", "freeze {i8, ptr} %a"), "st.global"},
    {"BfloatIsNativeOnHopper",
     on("<2 x bfloat>", "fadd <2 x bfloat> %a, %b"),
     "add.rn.bf16x2",
     "",
     {"90"}},
    {"BfloatIsEmulatedBefore", on("bfloat", "fmul bfloat %a, %b"), "mul.rn.f32", "", {"75"}},
    {"OddWideDivision", on("i65", "udiv i65 %a, %b"), "bra"},
    {"VectorsOfAddresses", on("<2 x i64>", "getelementptr i32, ptr %q, <2 x i64> %a", "<2 x ptr>"),
     "st.global"},
    {"CleanUpPathsAreRemoved", "call void @f(ptr %p)", " 77;",
     "declare i32 @personality()\ndefine void @g(ptr %p) { store i32 77, ptr %p\nret void }\n"
     "define void @f(ptr %p) personality ptr @personality {\ninvoke void @g(ptr %p) to label %a "
     "unwind label %b\na: ret void\nb: %e = landingpad i32 cleanup\nresume i32 %e }"},
    {"RustPanicsTrap", "call void @_ZN4core9panicking5panic17h0123456789abcdefE()", "trap;",
     "declare void @_ZN4core9panicking5panic17h0123456789abcdefE() noreturn"},
    {"ByteComparisonsAreSupplied", on("i64", "call i32 @bcmp(ptr %p, ptr %q, i64 %a)", "i32"),
     "ld.global.[ub]8", "declare i32 @bcmp(ptr, ptr, i64)"},
    {"GenericVariablesMoveToGlobalMemory", "store i32 %n, ptr @v", "\\.visible \\.global[^;]* v",
     "@v = global i32 0"}};
INSTANTIATE_TEST_SUITE_P(Instructions, Lowering, testing::ValuesIn(instructions), name_of);

const std::vector<Case> writer = {
    {"NewerFlagsAreLeftOut",
     "%a = zext nneg i32 %n to i64\n%b = getelementptr nusw nuw i16, ptr %p, i64 %a\n"
     "%c = trunc nuw i32 %n to i16\nstore i16 %c, ptr %b",
     "st.global"},
    {"InitialisersKeepOffsetsAndNanBits", "store ptr @t, ptr %p",
     "generic\\(v\\) ?\\+ ?8.* 2141192192",
     "@v = addrspace(1) global [4 x i32] zeroinitializer\n@t = internal global {ptr, float} "
     "{ptr getelementptr (i32, ptr addrspacecast (ptr addrspace(1) @v to ptr), i64 2), "
     "float 0x7FF4000000000000}"},
    {"NamesThatPtxCannotSpell", "store i32 %n, ptr @\"a.b-c\"", "a_\\$_b_\\$_c",
     "@\"a.b-c\" = global i32 0"},
    {"InvariantLoadsUseTheReadOnlyCache",
     "%r = call i32 @llvm.nvvm.ldg.global.i.i32.p0(ptr %q, i32 4)\nstore i32 %r, ptr %p",
     "ld.global.nc", "declare i32 @llvm.nvvm.ldg.global.i.i32.p0(ptr, i32)"},
    {"LoopHintsSurvive",
     "br label %l\nl:\n%i = phi i32 [0, %0], [%j, %l]\nstore volatile i32 %i, ptr %p\n"
     "%j = add i32 %i, 1\n%c = icmp ult i32 %j, %n\nbr i1 %c, label %l, label %e, !llvm.loop "
     "!0\ne:",
     "nounroll", "!0 = distinct !{!0, !1}\n!1 = !{!\"llvm.loop.unroll.disable\"}"},
    {"StackSlotsInTheLocalSpace",
     "%s = alloca [8 x i32], addrspace(5)\n%e = getelementptr i32, ptr addrspace(5) %s, i32 %n\n"
     "store volatile i32 1, ptr addrspace(5) %e",
     "__local_depot"},
    {"AliasesResolve", "call void @other(ptr %p)", " 99;",
     "define void @f(ptr %p) { store i32 99, ptr %p\nret void }\n@other = alias void (ptr), ptr "
     "@f"}};
INSTANTIATE_TEST_SUITE_P(Writer, Lowering, testing::ValuesIn(writer), name_of);

const std::vector<Case> refusals = {
    {"Throwing", "call void @__cxa_throw(ptr %p, ptr null, ptr null)",
     "in function 'k': __cxa_throw throws an exception",
     "declare void @__cxa_throw(ptr, ptr, ptr)"},
    {"ComputedGoto", "indirectbr ptr %p, [label %a]\na:", "in function 'k': indirectbr"},
    {"LongDouble", on("fp128", "fadd fp128 %a, %b"), "in function 'k': the type fp128"},
    {"ThreadLocal", "store i32 1, ptr @v", "in variable 'v': thread_local",
     "@v = thread_local global i32 0"},
    {"InitialisedSharedMemory", "", "in variable 's': shared memory cannot have an initialiser",
     "@s = addrspace(3) global i32 1"},
    {"Constructors", "", "global constructors",
     "@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @c, "
     "ptr null}]\ndefine void @c() { store volatile i32 1, ptr null\nret void }"},
    {"UnknownScope", "fence syncscope(\"galaxy\") seq_cst",
     "'k': atomic fence has the unknown scope 'galaxy'"},
    {"MisalignedAtomic", "atomicrmw add ptr %p, i64 1 monotonic, align 4",
     "not aligned to its size"},
    {"WideAtomicBeforeHopper", "cmpxchg ptr %p, i128 0, i128 1 monotonic monotonic", "needs sm_90"},
    {"IntrinsicOfANewerGpu", "call void @llvm.nvvm.barrier.cluster.wait()",
     "in function 'k': llvm.nvvm.barrier.cluster.wait is not available on sm_75"},
    {"IntrinsicOfAnotherProcessor", "call void @llvm.x86.sse2.pause()",
     "in function 'k': llvm.x86.sse2.pause belongs to another processor"},
    {"UnknownIntrinsic", "call void @llvm.nvvm.nonsense(i32 %n)",
     "in function 'k': llvm.nvvm.nonsense is unknown", "declare void @llvm.nvvm.nonsense(i32)"},
    {"UnknownLibdeviceFunction", on("float", "call float @__nv_nonsense(float %a)"),
     "in function 'k': __nv_nonsense is unknown to libdevice",
     "declare float @__nv_nonsense(float)"},
    {"InvalidIr", "%a = add i32 %b, 1\n%b = add i32 %a, 1", "invalid IR"}};
INSTANTIATE_TEST_SUITE_P(Unsupported, Refusal, testing::ValuesIn(refusals), name_of);

}  // namespace
}  // namespace kernpack::ir_test
