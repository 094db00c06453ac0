// Where nvJitLink 13 is installed, the tests of version 1 have no cause to skip.
#include <kernpack/kernpack.hpp>

#include "nvidia/library_search.hpp"
#include "support/sandbox.hpp"

namespace {

using Version1Routes = Sandbox;

TEST_F(Version1Routes, AreAllOpenWithALinkerOfItsMajorVersion) {
  const auto linker = kernpack::detail::find_nvjitlink({13, 0}, "");
  if (!linker || linker->version.major != 13) GTEST_SKIP() << "there is no nvJitLink 13";
  const auto package =
      kernpack::Package::open(KERNPACK_SOURCE "/tests/compatibility/version1.kernpack");
  for (const auto form : {kernpack::Form::lto, kernpack::Form::ptx, kernpack::Form::cubin}) {
    EXPECT_THAT(package.kernel("apply", {{"type", "f32"}}, {.form = form}).link_for({9, 0}),
                testing::StartsWith("\177ELF"));
  }
}

}  // namespace
