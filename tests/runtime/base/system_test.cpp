// What the runtime learns from the operating system.
#include <sys/stat.h>
#include <unistd.h>

#include "support/sandbox.hpp"

namespace {

using namespace kernpack::detail;
using System = Sandbox;

TEST_F(System, TheCoresOfAControlGroupAreTheFewestOnItsPath) {
  write("cpu.max", "max 100000\n");
  write("pod/cpu.max", "250000 100000\n");
  write("pod/container/cpu.max", "800000 100000\n");
  EXPECT_EQ(cores_of_group(folder, "/pod/container"), 3U);
  EXPECT_EQ(cores_of_group(folder, "/"), std::nullopt);

  write("old/cpu.cfs_period_us", "100000\n");
  write("old/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cores_of_group(folder, "/old"), std::nullopt);
  write("old/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(cores_of_group(folder, "/old"), 1U);
}

TEST_F(System, AFileIsOpenToAllThroughAnyPlaceOnItsPathOrOnItsTargets) {
  write("a/b/file", "");
  std::filesystem::create_symlink(path("a/b/file"), path("link"));
  const auto open_place = [&](const char* name) { return place_open_to_all(path(name), 0); };
  EXPECT_EQ(open_place("a/b/file"), "");
  for (const char* place : {"a/b/file", "a/b", "a"}) {
    chmod(path(place).c_str(), 0777);
    EXPECT_EQ(open_place("a/b/file"), path(place));
    EXPECT_EQ(open_place("link"), path(place));
    chmod(path(place).c_str(), 0775);
  }
  chmod(path("a").c_str(), 01777);
  EXPECT_EQ(open_place("a/b/file"), "");
  chmod(path("a/b").c_str(), 01777);
  EXPECT_EQ(open_place("a/b/file"), path("a/b"));
}

TEST_F(System, AnotherUsersEntryInAStickyFolderIsOpenToAll) {
  write("a/b/file", "");
  chmod(path("a").c_str(), 01777);
  if (chown(path("a/b").c_str(), 12345, -1) != 0) GTEST_SKIP() << "this needs root";
  EXPECT_EQ(place_open_to_all(path("a/b/file"), 0), path("a"));
  EXPECT_EQ(place_open_to_all(path("a/b/file"), 12345), "");
}

}  // namespace
