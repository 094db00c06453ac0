// Whole modules as real producers write them: the files in cases/ and clang's output for corpus/.
#include <filesystem>
#include <regex>

#include "toolchain.hpp"

namespace kernpack::ir_test {
namespace {

class EachArchitecture : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Cases, EachArchitecture, testing::Values("75", "90", "120"),
                         [](const auto& info) { return "sm_" + info.param; });

TEST_P(EachArchitecture, EveryFeatureReachesACubinByBothForms) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(case_file("features"))) {
    SCOPED_TRACE(entry.path());
    const Outcome outcome = compile({entry.path(), "--kernel", "k"}, GetParam());
    EXPECT_THAT(link({outcome.ptx}, GetParam()), HasSubstr(".text.k"));
    EXPECT_THAT(link({outcome.ltoir}, GetParam(), {"-lto", "-kernels-used=k"}),
                HasSubstr(".text.k"));
    ++count;
  }
  EXPECT_GE(count, 28);
}

TEST_P(EachArchitecture, ListedGlobalsAreNeitherFoldedNorDropped) {
  const Outcome outcome = compile({case_file("host_visible_globals.ll"), "--kernel", "k",
                                   "--global", "flag", "--global", "readonly", "--global", "cst"},
                                  GetParam());
  const std::string ptx = link_to_ptx({outcome.ltoir}, GetParam(),
                                      {"-kernels-used=k", "-variables-used=flag,readonly,cst"});
  EXPECT_THAT(ptx, ContainsRegex("st\\.global[^;]*\\[flag\\]"));
  EXPECT_THAT(ptx, ContainsRegex("ld\\.global[^;]*\\[readonly\\]"));
  EXPECT_THAT(ptx, ContainsRegex("ld\\.const[^;]*\\[cst\\]"));
  EXPECT_THAT(outcome.ptx, Not(HasSubstr("k2")));
}

TEST_P(EachArchitecture, NumbaErrorVariablesSurviveTheLink) {
  const std::string path = case_file("numba_raises.ll");
  const std::string text = read_file(path);
  std::smatch match;
  ASSERT_TRUE(std::regex_search(text, match, std::regex("@\"(\\w+)__errcode__\"")));
  const std::string kernel = match[1];
  const Strings arguments = {
      path,       "--kernel",         kernel, "--global", kernel + "__errcode__",
      "--global", kernel + "__tidx__"};
  const std::string ptx = link_to_ptx(
      {compile(arguments, GetParam()).ltoir}, GetParam(),
      {"-kernels-used=" + kernel, "-variables-used=__errcode__", "-variables-used=__tidx__"});
  EXPECT_THAT(ptx, ContainsRegex("\\.global[^;]*__errcode__"));
  EXPECT_THAT(ptx, ContainsRegex("st\\.global[^;]*__tidx__"));
  const Outcome debug = compile({path, "--kernel", kernel, "--debug"}, GetParam());
  EXPECT_THAT(link(debug.modules, GetParam(), {"-g"}), HasSubstr("__ctaidz__"));
}

TEST_P(EachArchitecture, DebugModulesCompileApartAndLinkWithLineTables) {
  const Outcome outcome = compile(
      {case_file("debug_kernel.ll"), case_file("debug_function.ll"), "--kernel", "k", "--debug"},
      GetParam());
  EXPECT_THAT(outcome.files, ElementsAre("out.1.ptx", "out.d", "out.json", "out.ptx"));
  EXPECT_THAT(outcome.modules, ElementsAre(HasSubstr("k.py"), HasSubstr("f.py")));
  EXPECT_THAT(outcome.modules, testing::Each(ContainsRegex("\\.loc[[:space:]]+1 2 1")));
  EXPECT_THAT(link(outcome.modules, GetParam(), {"-g"}), HasSubstr(".debug_line"));
}

TEST_P(EachArchitecture, ModulesAreOptimisedTogetherAndKeepTheirLines) {
  const Outcome outcome = compile(
      {case_file("debug_kernel.ll"), case_file("debug_function.ll"), "--kernel", "k", "--lineinfo"},
      GetParam());
  EXPECT_THAT(outcome.modules, ElementsAre(Not(HasCall())));
  EXPECT_THAT(link_to_ptx({outcome.ltoir}, GetParam()), HasSubstr("f.py"));
  EXPECT_THAT(link({outcome.ptx}, GetParam()), HasSubstr(".debug_line"));
}

TEST_P(EachArchitecture, MlirKernelKeepsItsLaunchBound) {
  const Outcome outcome = compile({case_file("mlir_kernel.ll"), "--kernel", "k"}, GetParam());
  EXPECT_THAT(link_to_ptx({outcome.ltoir}, GetParam()), HasSubstr(".maxntid 128"));
  EXPECT_THAT(link({outcome.ptx}, GetParam()), IsCubin());
}

TEST_P(EachArchitecture, ShuffleWithARunTimeModeBranchesToAllFour) {
  const Outcome outcome = compile({case_file("shfl_dynamic_mode.ll"), "--kernel", "k"}, GetParam());
  for (const std::string mode : {"idx", "up", "down", "bfly"}) {
    EXPECT_THAT(outcome.ptx, HasSubstr("shfl.sync." + mode));
  }
  EXPECT_THAT(link({outcome.ltoir}, GetParam(), {"-lto"}), IsCubin());
}

class Clang : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (KERNPACK_HAS_CLANG == 0) GTEST_SKIP() << "clang 22 was not found";
  }

  static void expect_to_link(const std::string& file, const std::string& arch,
                             const std::string& kernel) {
    const bool debug = GetParam() == "g";
    const Outcome outcome =
        compile({corpus_file(file), "--export-all", debug ? "--debug" : "--opt=3"}, arch);
    EXPECT_THAT(link({outcome.ptx}, arch), HasSubstr(".text." + kernel));
    if (debug) {
      EXPECT_THAT(outcome.ptx, HasSubstr(".debug_info"));
    } else {
      EXPECT_THAT(link({outcome.ltoir}, arch, {"-lto"}), HasSubstr(".text." + kernel));
    }
  }
};
INSTANTIATE_TEST_SUITE_P(Corpus, Clang, testing::Values("O0", "O2", "g"),
                         [](const auto& info) { return info.param; });

TEST_P(Clang, GeneralKernelsLinkForEveryArchitecture) {
  for (const char* arch : {"75", "90", "120"}) {
    expect_to_link("general_" + GetParam() + ".bc", arch, "tensor_cores");
  }
}

TEST_P(Clang, HopperKernelsLinkFromSm90OnAndAreRefusedBefore) {
  const std::string file = "hopper_" + GetParam() + ".ll";
  for (const char* arch : {"90", "120"}) expect_to_link(file, arch, "clusters");
  EXPECT_THAT(run({corpus_file(file), "--kernel", "warp_reductions"}, "75").errors,
              HasSubstr("'warp_reductions': llvm.nvvm.redux.sync.add is not available on sm_75"));
}

TEST(BetweenCompilers, CallsInlineInBothDirections) {
  if (KERNPACK_HAS_CLANG == 0) GTEST_SKIP() << "clang 22 was not found";
  for (const auto& [ours, theirs] : {std::pair("CALLEE", "CALLER"), {"CALLER", "CALLEE"}}) {
    SCOPED_TRACE(fmt::format("clang compiles the {}", ours));
    const Outcome outcome = compile({corpus_file(ours + std::string(".ll")), "--export-all"}, "75");
    const std::string other = corpus_file(theirs);
    for (const char* arch : {"75", "90", "120"}) {
      const std::string ptx =
          link_to_ptx({outcome.ltoir, read_file(other + ".ltoir")}, arch, {"-kernels-used=values"});
      EXPECT_THAT(ptx, testing::AllOf(HasSubstr(".entry values"), Not(HasCall())));
    }
    EXPECT_THAT(link({outcome.ptx, read_file(other + ".ptx")}, "90"), IsCubin());
  }
}

}  // namespace
}  // namespace kernpack::ir_test
