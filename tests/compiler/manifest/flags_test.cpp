// nvcc's command line, and ptxas's. tests/oracle/flags.py sets the whole beside the real nvcc.
#include <gmock/gmock.h>

#include "base/text.hpp"
#include "code/ptxas_flags.hpp"
#include "manifest/nvcc_flags.hpp"

namespace {

using namespace kernpack::compiler;
using testing::ElementsAre;
using testing::IsEmpty;

Flags flags_of(const std::string& line, const std::string& file = "") {
  return read_flags(shell_words(line), [&](const std::string&, size_t) { return file; });
}

TEST(Flags, MacrosFollowListsEscapesAndOrder) {
  EXPECT_EQ(flags_of(R"(--define-macro A=1,B -D 'C=f(1\,2)' -DD -UD,A -DA=3 '-DE=P<int,int>')")
                .stated.defines,
            (Macros{{"A", "3"}, {"B", "1"}, {"C", "f(1,2)"}, {"D", {}}, {"E", "P<int,int>"}}));
}

TEST(Flags, AValueStaysWithItsFlag) {
  const Flags flags = flags_of(
      "-Xfatbin --compress-mode=size -Xcompiler -G --expt-relaxed-constexpr -isystem a,b -include "
      "x.h");
  EXPECT_THAT(flags.problems, IsEmpty());
  EXPECT_EQ(flags.stated.debug, std::nullopt);
  EXPECT_THAT(flags.stated.nvcc_flags, ElementsAre("-Xcompiler=-G", "--expt-relaxed-constexpr"));
  EXPECT_THAT(flags.stated.system_include_dirs, ElementsAre("a", "b"));
  EXPECT_THAT(flags.stated.pre_includes, ElementsAre("x.h"));
}

TEST(Flags, AnOptionsFileStandsInItsPlaceAndMayNotNameItself) {
  EXPECT_EQ(flags_of("-DA=1 -DB=1 --options-file f -DB=3", "-DA=2\r\n-DB=2").stated.defines,
            (Macros{{"A", "2"}, {"B", "3"}}));
  EXPECT_THAT(flags_of("-optf f", "-optf f,f").problems, testing::SizeIs(1));
}

TEST(Flags, ArchitecturesAreSpelledAsCMakeWould) {
  EXPECT_THAT(flags_of("-gencode arch=compute_80,code=sm_80 "
                       "--generate-code=arch=compute_90a,code=[sm_90a,compute_90a] -arch sm_86")
                  .architectures,
              ElementsAre("80-real", "90a-real", "90a-virtual", "86"));
}

TEST(Flags, ThoseOfPtxasAreSortedByWhatTheyDo) {
  using kernpack::detail::sort_ptxas_flags;
  const auto flags =
      sort_ptxas_flags({"-O1", "-v", "--opt-level", "3", "-Werror", "-lineinfo", "-dlcm", "cg"});
  EXPECT_THAT(flags.code, ElementsAre("-dlcm=cg"));
  EXPECT_THAT(flags.harmless, ElementsAre("-lineinfo"));
  EXPECT_THAT(flags.reports, ElementsAre("-v", "-Werror"));
  EXPECT_THAT(sort_ptxas_flags({"-O3"}, true).code, ElementsAre("-O3"));
  EXPECT_FALSE(sort_ptxas_flags({"-Werror"}).asks_for_report);
}

}  // namespace
