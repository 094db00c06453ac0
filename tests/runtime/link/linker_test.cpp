// The public Linker: its inputs, its options, and the successes of nvJitLink that are none.
#include "base/text.hpp"
#include "code/elf.hpp"
#include "link/back_ends.hpp"
#include "runtime/fake_driver.hpp"

namespace {

using namespace kernpack;
using namespace kernpack::detail;
using testing::HasSubstr;

class Linking : public WithFakeDriver {
 protected:
  static Linker linker(LinkOptions options, const std::string& file) {
    if (options.architecture.number == 0) options.architecture = {90};
    Linker linker(std::move(options));
    linker.add_file(fixture_file(file));
    return linker;
  }

  static bool has_fill(const std::string& cubin) {
    return read_cubin(cubin).defines("fill", CubinSymbol::Kind::kernel);
  }
};

TEST_F(Linking, TakesEachKindOfInput) {
  for (const char* file : {"ready.ptx", "ready.cubin", "ready.fatbin", "ready.o"})
    EXPECT_TRUE(has_fill(linker({}, file).cubin())) << file;
  EXPECT_TRUE(has_fill(linker({.lto = true}, "ready.ltoir").cubin()));
  EXPECT_TRUE(has_fill(linker({}, "libready.a").cubin()));
}

TEST_F(Linking, GivesPtxAfterLtoWithTheSuffixOfItsTarget) {
  EXPECT_THAT(linker({.architecture = Architecture::parse("100f")}, "ready.ltoir").ptx(),
              HasSubstr(".target sm_100f"));
}

TEST_F(Linking, PassesFurtherFlagsOnAsTheyAre) {
  EXPECT_THAT(
      linker({.flags = {"-r"}}, "ready.ptx").cubin(),
      testing::ResultOf([](const auto& each) { return read_cubin(each).relocatable; }, true));
  EXPECT_THAT([] { return linker({.flags = {"-nonsense"}}, "ready.ptx").cubin(); },
              testing::Throws<Error>(testing::Property(&Error::what, HasSubstr("-nonsense"))));
}

TEST_F(Linking, PassesEveryOptionInASpellingThatNvJitLinkAccepts) {
  const LinkOptions options{.architecture = {90},
                            .lto = true,
                            .max_registers = 40,
                            .opt = 2,
                            .lineinfo = true,
                            .ftz = true,
                            .prec_div = false,
                            .prec_sqrt = false,
                            .fma = true,
                            .kernels_used = {"fi*l"},
                            .variables_used = {"x"},
                            .optimize_unused_variables = true,
                            .ptxas_flags = {"-v", "--warn-on-spills"},
                            .split_compile = 2,
                            .split_compile_extended = 1,
                            .jump_table_density = 50,

                            .no_cache = true,
                            .time = true,
                            .verbose = true};
  EXPECT_EQ(
      join(nvjitlink_flags(options, false), " "),
      "-arch=sm_90 -lto -maxrregcount=40 -Xptxas=-O2 -lineinfo -ftz=1 -prec-div=0 -prec-sqrt=0 "
      "-fma=1 -kernels-used=fi*l "
      "-variables-used=x -optimize-unused-variables -Xptxas=-v -Xptxas=--warn-on-spills "
      "-split-compile=2 "
      "-split-compile-extended=1 -jump-table-density=50 -no-cache "
      "-time -verbose");
  Linker all = linker(options, "ready.ltoir");
  EXPECT_TRUE(has_fill(all.cubin()));
  EXPECT_THAT(all.info_log(), HasSubstr("registers"));
}

TEST_F(Linking, AFailureKeepsItsLog) {
  Linker bad = linker({.ptxas_flags = {"--nonsense"}}, "ready.ptx");
  EXPECT_THAT([&] { return bad.cubin(); }, fails_with(ErrorCode::link_failed, "nonsense"));
  EXPECT_THAT(bad.error_log(), HasSubstr("nonsense"));
}

TEST_F(Linking, AKernelThatMatchesNothingIsAnError) {
  EXPECT_THAT(
      [] { return linker({.lto = true, .kernels_used = {"absent"}}, "ready.ltoir").cubin(); },
      fails_with(ErrorCode::link_failed, "no input defines the kernel 'absent'"));
}

TEST_F(Linking, ADuplicateDefinitionNamesBothInputsAndOneFileTwiceIsLinkedOnce) {
  EXPECT_THAT([] { linker({}, "ready.ptx").add_file(fixture_file("ready.cubin")); },
              fails_with(ErrorCode::link_failed, "ready.ptx' and '"));
  EXPECT_TRUE(has_fill(linker({}, "ready.ptx").add_file(fixture_file("ready.ptx")).cubin()));
}

TEST_F(Linking, InputsThatNvJitLinkWouldDropOrOverrunAreRefused) {
  EXPECT_THAT([] { linker({}, "linked.cubin"); }, is_refused("already linked"));
  for (const auto& [kind, file] : {std::pair(InputKind::fatbin, "ready.fatbin"),
                                   {InputKind::cubin, "ready.cubin"},
                                   {InputKind::ptx, "ready.ptx"}}) {
    const std::string bytes = read_file(fixture_file(file));
    const InputKind input = kind;
    EXPECT_THAT([&] { Linker({}).add(input, bytes.substr(0, bytes.size() - 40)); },
                is_refused("cut short"))
        << file;
  }
}

TEST_F(Linking, TheDriverRefusesWhatItWouldIgnore) {
  const auto by_driver = [](LinkOptions options, const char* file) {
    options.back_end = LinkBackEnd::driver;
    return [=] { return linker(options, file).cubin(); };
  };
  EXPECT_THAT(by_driver({.fma = false}, "ready.ptx"), is_refused("cannot honour fma"));
  EXPECT_THAT(by_driver({.ptxas_flags = {"-v"}}, "ready.ptx"),
              is_refused("cannot honour the ptxas flag -v"));
  EXPECT_THAT(by_driver({}, "triple.fatbin"), is_refused("cannot honour the LTO-IR"));
}

TEST_F(Linking, AWrongSettingForNvJitLinkIsNamed) {
  set("KERNPACK_NVJITLINK", fixture_file("ready.ptx"));
  EXPECT_THAT([] { return linker({}, "ready.ptx").cubin(); },
              fails_with(ErrorCode::missing_library, "KERNPACK_NVJITLINK is"));
}

}  // namespace
