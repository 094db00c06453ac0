// The disk cache: its keys, its faults, its size, and many processes at once.
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/settings.hpp"
#include "link/disk_cache.hpp"
#include "nvidia/library_search.hpp"
#include "runtime/fake_driver.hpp"

namespace {

using namespace kernpack;
using namespace kernpack::detail;

class Cache : public WithFakeDriver {
 protected:
  static Route route(const char* op = "keep") { return scale(fresh(), op).choice().route; }
  /// The entries, locks and partial files.
  [[nodiscard]] std::vector<std::string> files() const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path("cache"))) {
      if (entry.is_regular_file() && entry.path().filename() != "size")
        names.push_back(entry.path().lexically_relative(folder));
    }
    return names;
  }
  [[nodiscard]] std::string only_entry() const { return files().at(0); }
  [[nodiscard]] DiskCache of_size(std::uint64_t bytes) const {
    return DiskCache({.cache_dir = path("cache"), .cache_size = bytes});
  }
  static DiskCache usual() { return DiskCache(current_settings()); }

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
  const DiskCache cache = usual();
  cache.store({1, 2}, {{13, 0}, 7}, "code");
  EXPECT_EQ(cache.find({1, 2}, {{13, 0}, 7}), "code");
  EXPECT_EQ(cache.find({1, 2}, {{13, 0}, 8}), std::nullopt);
}

TEST_F(Cache, ServesAnyLinkersEntryWhereThereIsNoLinker) {
  route();
  set("KERNPACK_NVJITLINK", "none");
  EXPECT_EQ(route(), Route::cache);
}

TEST_F(Cache, WithoutALinkerServesNothingThatTheDriverIsTooOldFor) {
  usual().store({1, 2}, {{13, 0}, 7}, "code");
  EXPECT_EQ(usual().find_any({1, 2}, CudaVersion{13, 0}), "code");
  EXPECT_EQ(usual().find_any({1, 2}, CudaVersion{12, 9}), std::nullopt);

  route();
  set("KERNPACK_NVJITLINK", "none");
  devices.version = static_cast<int>(CudaVersion{own_toolkit().major - 1, 9}.number());
  EXPECT_THAT([] { route(); }, fails_with(ErrorCode::no_route, "needs a driver for CUDA"));
}

TEST_F(Cache, AStoreListsNothingUntilTheLimitIsReached) {
  const DiskCache cache = of_size(100'000);
  cache.store({1, 0}, {}, "code");
  // A listing would remove this lock, which has been abandoned.
  const std::string lock = "cache/" + Key().name() + ".lock";
  write(lock, "");
  std::filesystem::last_write_time(
      path(lock), std::filesystem::file_time_type::clock::now() - std::chrono::hours(1));
  for (std::uint64_t key = 2; key < 200; ++key) {
    cache.store({key, 0}, {}, std::string(1000, 'x'));
    ASSERT_LE(cache.usage().bytes, cache.limit());
    if (key == 90) {
      EXPECT_TRUE(file_status(path(lock)));
    }
  }
  EXPECT_FALSE(file_status(path(lock)));
  EXPECT_GE(cache.usage().bytes, cache.limit() * 8 / 10);
}

TEST_F(Cache, CountsEvictsAndClearsTheEntriesOfTheFirstRelease) {
  const std::string old = "cache/" + Key().name() + "-0000000000000007.kernel";
  write(old, std::string(200, 'x'));
  EXPECT_EQ(usual().usage().entries, 1U);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  of_size(260).store({1, 0}, {}, std::string(100, 'x'));
  EXPECT_FALSE(file_status(path(old)));
  write(old, "x");
  EXPECT_EQ(usual().clear().entries, 2U);
}

TEST_F(Cache, TheFoldersOfASharedOneAreAsOpenAsItself) {
  std::filesystem::create_directory(path("cache"));
  chmod(path("cache").c_str(), 01777);
  set("KERNPACK_CACHE_SHARED", "1");
  route();
  EXPECT_EQ(file_status(folder_of(path(only_entry())))->mode, 01777U);
  EXPECT_EQ(file_status(path("cache/linked/size"))->mode, 0666U);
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
  EXPECT_THAT(files(), testing::IsEmpty());
}

TEST_F(Cache, AFolderThatOthersCanWriteIsTrustedOnlyOnRequest) {
  route();
  chmod(path("cache").c_str(), 0777);
  EXPECT_EQ(route(), Route::lto);
  set("KERNPACK_CACHE_SHARED", "1");
  EXPECT_EQ(route(), Route::cache);
}

TEST_F(Cache, EvictsWhatWasUsedLongestAgoAndOnlyItsOwnFiles) {
  const DiskCache cache = of_size(260);
  for (const std::uint64_t key : {1, 2, 1, 3}) {
    if (!cache.find({key, 0}, {})) cache.store({key, 0}, {}, std::string(100, 'x'));
    write("cache/notes.kernel", "mine");
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  EXPECT_TRUE(cache.find({1, 0}, {}) && cache.find({3, 0}, {}));
  EXPECT_FALSE(cache.find({2, 0}, {}));
  EXPECT_EQ(cache.clear().entries, 2U);
  EXPECT_EQ(read("cache/notes.kernel"), "mine");
}

TEST_F(Cache, ItsSizeTakesUnitsAndZeroTurnsItOff) {
  set("KERNPACK_CACHE_SIZE", "2 MiB");
  EXPECT_EQ(usual().limit(), 2U << 20U);
  set("KERNPACK_CACHE_SIZE", "lots");
  EXPECT_THAT(usual, is_refused("KERNPACK_CACHE_SIZE is 'lots'"));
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
  EXPECT_THAT(files(), testing::ElementsAre(testing::EndsWith(".kernel")));
}

}  // namespace
