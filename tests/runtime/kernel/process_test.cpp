// Exits, forks and freed memory while links run.
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include <fixture/kernels.hpp>

#include "access.hpp"
#include "base/log.hpp"
#include "kernel/instance.hpp"
#include "runtime/fake_driver.hpp"

namespace {

using namespace kernpack;
using namespace std::chrono_literals;

class Process : public WithFakeDriver {
 protected:
  Process() {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    set("KERNPACK_CACHE_SIZE", "0");
  }

  /// Runs in a new process, where nvJitLink is not yet loaded.
  [[noreturn]] void exit_from_a_thread_after(std::chrono::milliseconds delay,
                                             bool in_own_thread) const {
    std::filesystem::remove_all(folder);
    static const auto* const kernel = new Kernel(scale(fresh()));
    if (in_own_thread) {
      detail::Access::instance(*kernel)->load_linker();
      std::thread([] {
        for (int i = 0; i < 1000; ++i) static_cast<void>(kernel->link_for({9, 0}));
      }).detach();
    } else {
      prefetch({*kernel});
    }
    std::this_thread::sleep_for(delay);
    alarm(60);
    std::thread([] { std::exit(0); }).join();
    std::abort();
  }
};

TEST_F(Process, AnyThreadMayExitDuringALink) {
  set("ASAN_OPTIONS", "detect_leaks=0");
  for (const auto delay : {0ms, 2ms, 4ms, 6ms, 10ms, 15ms, 20ms, 40ms, 80ms}) {
    for (const bool in_own_thread : {false, true}) {
      EXPECT_EXIT(exit_from_a_thread_after(delay, in_own_thread), testing::ExitedWithCode(0), "")
          << delay.count() << ' ' << in_own_thread;
    }
  }
}

TEST_F(Process, AChildIsNeverForkedWithALockHeld) {
  const Package package = fresh();
  // The fork comes while this is being copied, which the log does under its lock.
  struct Slow {
    std::atomic<bool>* copying;

    explicit Slow(std::atomic<bool>* flag) : copying(flag) {}
    Slow(const Slow& other) : copying(other.copying) {
      if (!copying->exchange(true)) std::this_thread::sleep_for(200ms);
    }
    Slow& operator=(const Slow&) = delete;
    ~Slow() = default;
    void operator()(LogLevel /*level*/, std::string_view /*text*/) const {}
  };
  std::atomic<bool> copying = true;
  set_log_callback(Slow(&copying));
  copying = false;
  const std::jthread logging([] { detail::log(LogLevel::debug, "held"); });
  while (!copying) std::this_thread::yield();
  if (fork() == 0) {
    alarm(20);
    _exit(counters().links + scale(package).name().size() > 0 ? 0 : 1);
  }
  int status = 1;
  wait(&status);
  EXPECT_EQ(status, 0);
}

TEST_F(Process, BorrowedBytesMayBeFreedOnceTheLastHandleIsGone) {
  const Code code = Code::source("__device__ float f(float x) { return x; }", "f");
  for (int round = 0; round < 3; ++round) {
    const auto bytes =
        std::make_unique<std::string>(detail::read_file(fixture_file("fixture.kernpack")));
    const Package package = Package::from_memory(bytes->data(), bytes->size());
    if (round == 0)
      prefetch({scale(package, "keep"), scale(package, "negate"), package.kernel("tight")});
    if (round == 1) scale(package, "keep", {.instant_start = true});
    if (round == 2)
      prefetch({package.kernel("scale", {{"type", "f32"}}, {.slots = {{"op", code}}})});
  }
  EXPECT_EQ(links(), 6U);
}

}  // namespace
