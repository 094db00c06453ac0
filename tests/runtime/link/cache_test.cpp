// The disk cache: its keys, its faults, its size, and many processes at once.
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "link/disk_cache.hpp"
#include "runtime/fake_driver.hpp"

namespace {

using namespace kernpack;
using namespace kernpack::detail;

class Cache : public WithFakeDriver {
 protected:
  static Route route(const char* op = "keep") { return scale(fresh(), op).choice().route; }
  [[nodiscard]] std::string only_entry() const {
    return "cache/" + folder_entries(path("cache")).at(0);
  }

  template <class Work>
  static pid_t in_child(const Work& work) {
    const pid_t child = fork();
    if (child == 0) _exit(work());
    return child;
  }

  static int exit_status(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1000;
  }
};

TEST_F(Cache, ServesTheNextPackageAndIsPrivate) {
  EXPECT_EQ(route(), Route::lto);
  EXPECT_EQ(route(), Route::cache);
  EXPECT_EQ(std::filesystem::status(path("cache")).permissions(),
            std::filesystem::perms::owner_all);
}

TEST_F(Cache, MissesForAnotherInputTargetOrLinker) {
  route();
  EXPECT_EQ(route("negate"), Route::lto);
  use_device(1);
  EXPECT_EQ(route(), Route::lto);
  const DiskCache cache = DiskCache::from_settings();
  cache.store({1, 2}, 7, "code");
  EXPECT_EQ(cache.find({1, 2}, 7), "code");
  EXPECT_EQ(cache.find({1, 2}, 8), std::nullopt);
}

TEST_F(Cache, ServesAnyLinkersEntryWhereThereIsNoLinker) {
  route();
  set("KERNPACK_NVJITLINK", "none");
  EXPECT_EQ(route(), Route::cache);
}

TEST_F(Cache, ASlowerRoutesEntryNeverHidesAFasterRoute) {
  launch(scale(fresh(), "keep", {.form = Form::ptx}));
  EXPECT_EQ(route(), Route::lto);
}

TEST_F(Cache, KeepsNoOptimisedLinkThatFollowsOneAtLevelZero) {
  const pid_t child = in_child([&] {
    set("KERNPACK_DUMP", path("dump"));
    route("negate");
    set("KERNPACK_DUMP", std::nullopt);
    return route() == Route::lto ? 0 : 1;
  });
  ASSERT_EQ(exit_status(child), 0);
  EXPECT_EQ(route(), Route::lto);
}

TEST_F(Cache, ADamagedOrMisplacedEntryIsAMiss) {
  route("negate");
  const std::string other = read(only_entry());
  std::filesystem::remove_all(path("cache"));
  route();
  std::string flipped = read(only_entry());
  flipped.back() ^= 1;
  for (const std::string& bytes : {flipped, flipped.substr(0, 100), std::string(), other}) {
    write(only_entry(), bytes);
    EXPECT_EQ(route(), Route::lto);
  }
  EXPECT_EQ(route(), Route::cache);
}

TEST_F(Cache, IsNotNeeded) {
  write("file", "");
  set("KERNPACK_CACHE_DIR", std::nullopt);
  set("XDG_CACHE_HOME", std::nullopt);
  for (const auto& home : {std::optional<std::string>(), std::optional(path("file")),
                           std::optional<std::string>("/proc")}) {
    set("HOME", home);
    EXPECT_EQ(route(), Route::lto);
  }
}

TEST_F(Cache, AFullDiskLeavesNoEntry) {
  const pid_t child = in_child([] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit = {100, 100};
    setrlimit(RLIMIT_FSIZE, &limit);
    return route() == Route::lto ? 0 : 1;
  });
  EXPECT_EQ(exit_status(child), 0);
  EXPECT_THAT(folder_entries(path("cache")), testing::IsEmpty());
}

TEST_F(Cache, AFolderThatOthersCanWriteIsTrustedOnlyOnRequest) {
  route();
  chmod(path("cache").c_str(), 0777);
  EXPECT_EQ(route(), Route::lto);
  set("KERNPACK_CACHE_SHARED", "1");
  EXPECT_EQ(route(), Route::cache);
}

TEST_F(Cache, EvictsWhatWasUsedLongestAgoAndOnlyItsOwnFiles) {
  const DiskCache cache(path("cache"), 250, false);
  for (const std::uint64_t key : {1, 2, 1, 3}) {
    if (!cache.find({key, 0}, 0)) cache.store({key, 0}, 0, std::string(100, 'x'));
    write("cache/notes.kernel", "mine");
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  EXPECT_TRUE(cache.find({1, 0}, 0) && cache.find({3, 0}, 0));
  EXPECT_FALSE(cache.find({2, 0}, 0));
  EXPECT_EQ(cache.clear().entries, 2U);
  EXPECT_EQ(read("cache/notes.kernel"), "mine");
}

TEST_F(Cache, ItsSizeTakesUnitsAndZeroTurnsItOff) {
  set("KERNPACK_CACHE_SIZE", "2 MiB");
  EXPECT_EQ(DiskCache::from_settings().limit(), 2U << 20U);
  set("KERNPACK_CACHE_SIZE", "lots");
  EXPECT_THAT(DiskCache::from_settings, is_refused("KERNPACK_CACHE_SIZE is 'lots'"));
  set("KERNPACK_CACHE_SIZE", "0");
  route();
  EXPECT_FALSE(std::filesystem::exists(path("cache")));
}

TEST_F(Cache, ThirtyTwoProcessesLinkEachKernelOnce) {
  std::vector<pid_t> children(32);
  for (pid_t& child : children) {
    child = in_child([&] {
      route("keep");
      route("negate");
      return static_cast<int>(links());
    });
  }
  int total = 0;
  for (const pid_t child : children) total += exit_status(child);
  EXPECT_EQ(total, 2);
}

TEST_F(Cache, AProcessKilledWhileItLinksBlocksNobody) {
  const pid_t child = in_child([] {
    set_log_callback([](LogLevel, std::string_view text) {
      if (text.starts_with("linked ")) raise(SIGKILL);
    });
    return static_cast<int>(route());
  });
  ASSERT_EQ(exit_status(child), 1000);
  EXPECT_THAT(only_entry(), testing::EndsWith(".lock"));
  EXPECT_EQ(route(), Route::lto);
  EXPECT_THAT(folder_entries(path("cache")), testing::ElementsAre(testing::EndsWith(".kernel")));
}

}  // namespace
