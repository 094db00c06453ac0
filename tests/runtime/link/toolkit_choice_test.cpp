// Which of a library's packages for CUDA 12 and 13 a machine gets.
#include "nvidia/library_search.hpp"
#include "runtime/fake_driver.hpp"

namespace {

using namespace kernpack;

class ToolkitChoice : public WithFakeDriver {
 protected:
  ToolkitChoice() {
    for (const std::string name : {"both.cu12.kernpack", "both.cu13.kernpack"})
      write(name, detail::read_file(KERNPACK_SOURCE "/tests/compatibility/release2/" + name));
  }

  long long major_with_driver(int version) {
    devices.version = version;
    return Package::open(path("both.kernpack")).kernel("copy").constant("major");
  }
};

TEST_F(ToolkitChoice, IsTheNewestThatTheDriverRuns) {
  set("KERNPACK_NVJITLINK", "none");
  EXPECT_EQ(major_with_driver(12040), 12);
  EXPECT_EQ(major_with_driver(12090), 12);
  EXPECT_EQ(major_with_driver(13000), 13);
  EXPECT_EQ(major_with_driver(14000), 13);
}

TEST_F(ToolkitChoice, FollowsTheLinkerWhereTheDriverRunsBoth) {
  const std::string older = KERNPACK_SOURCE "/.deps/nvjitlink-12.9/lib/libnvJitLink.so.12";
  try {
    detail::describe_nvjitlink(older);
  } catch (const Error& error) {
    GTEST_SKIP() << "this needs nvJitLink 12.9: " << error.cause();
  }
  if (detail::own_toolkit().major != 13) GTEST_SKIP() << "this needs CUDA 13";
  EXPECT_EQ(major_with_driver(12090), 12);
  set("KERNPACK_NVJITLINK", detail::find_nvjitlink({13, 0}, "").value().path);
  EXPECT_EQ(major_with_driver(13000), 13);
  set("KERNPACK_NVJITLINK", older);
  EXPECT_EQ(major_with_driver(13000), 12);
}

TEST_F(ToolkitChoice, TheNamedFileOverridesBothAndADamagedOneIsReported) {
  write("both.kernpack", read("both.cu12.kernpack"));
  EXPECT_EQ(major_with_driver(13000), 12);
  std::filesystem::remove(path("both.kernpack"));
  write("both.cu13.kernpack", "KERNPACK");
  EXPECT_THAT([&] { major_with_driver(13000); },
              fails_with(ErrorCode::bad_package, "both.cu13.kernpack' is cut short"));
}

TEST_F(ToolkitChoice, ALibraryOfAnotherProcessorIsNoLinker) {
  std::string header = detail::File(detail::program_path()).read(0, 64);
  constexpr size_t machine = 18;
  header[machine] = 21;
  write("libnvJitLink.so.13", header);
  EXPECT_THAT([&] { detail::describe_nvjitlink(path("libnvJitLink.so.13")); },
              fails_with(ErrorCode::missing_library, "for another processor"));
}

}  // namespace
