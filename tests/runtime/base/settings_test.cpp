// Settings from a program, and from the environment.
#include "base/settings.hpp"

#include <kernpack/kernpack.h>

#include "base/log.hpp"
#include "runtime/fake_driver.hpp"

namespace {

using namespace kernpack;
using namespace kernpack::detail;

class Configuration : public WithFakeDriver {
 protected:
  ~Configuration() override { configure({}); }
  static Route route() { return scale(fresh()).choice().route; }
};

TEST_F(Configuration, OverridesTheEnvironmentFieldByField) {
  set("KERNPACK_CACHE_SIZE", "no size at all");
  set("KERNPACK_FORM", "ptx");
  configure({.cache_dir = path("own"), .cache_size = 1U << 20U, .nvjitlink = "none"});
  EXPECT_EQ(route(), Route::driver);
  EXPECT_EQ(route(), Route::cache);
  EXPECT_THAT(folder_entries(folder), testing::ElementsAre("own"));

  configure({});
  EXPECT_THAT(route, is_refused("KERNPACK_CACHE_SIZE is 'no size at all'"));
}

TEST_F(Configuration, ReachesThePublicLinker) {
  configure({.nvjitlink = "none"});
  Linker linker({.architecture = {90}});
  EXPECT_THAT([&] { return linker.add_file(fixture_file("ready.ptx")).cubin(); },
              fails_with(ErrorCode::missing_library, "nvJitLink was not found"));
}

TEST_F(Configuration, SetsWhatIsLogged) {
  set("KERNPACK_LOG", "none");
  configure({.log = LogLevel::info});
  testing::internal::CaptureStderr();
  route();
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("kernpack: linked "));
}

TEST_F(Configuration, FromCGoesByTheVariablesNames) {
  ASSERT_EQ(kernpack_configure("KERNPACK_NO_LINK", "1"), KERNPACK_OK);
  EXPECT_EQ(kernpack_configure("KERNPACK_NO_LINK", "maybe"), KERNPACK_INVALID_ARGUMENT);
  EXPECT_THAT(route, fails_with(ErrorCode::link_forbidden, ""));
  EXPECT_EQ(kernpack_configure("KERNPACK_CACHEDIR", "x"), KERNPACK_INVALID_ARGUMENT);
  EXPECT_THAT(kernpack_last_error(), testing::HasSubstr("did you mean 'KERNPACK_CACHE_DIR'?"));

  std::string heard;
  kernpack_set_log_callback(
      [](kernpack_log_level level, const char* message, void* data) {
        if (level == KERNPACK_LOG_INFO) *static_cast<std::string*>(data) += message;
      },
      &heard);
  ASSERT_EQ(kernpack_configure("KERNPACK_NO_LINK", nullptr), KERNPACK_OK);
  EXPECT_EQ(route(), Route::lto);
  EXPECT_THAT(heard, testing::HasSubstr("linked kernel 'scale'"));
}

TEST_F(Configuration, ARelativeXdgCacheHomeIsIgnored) {
  set("KERNPACK_CACHE_DIR", std::nullopt);
  set("HOME", "/home/user");
  set("XDG_CACHE_HOME", "relative");
  EXPECT_EQ(current_settings().cache_dir, "/home/user/.cache/kernpack");
  set("XDG_CACHE_HOME", "/absolute");
  EXPECT_EQ(current_settings().cache_dir, "/absolute/kernpack");
}

TEST(Log, AProgramCanTurnItOff) {
  configure_by_name("KERNPACK_LOG", "off");
  testing::internal::CaptureStderr();
  log(LogLevel::warning, "unheard");
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  configure({});
}

}  // namespace
