// The memory cache, prefetch and instant start under many threads.
#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <latch>
#include <thread>

#include <fixture/kernels.hpp>

#include "access.hpp"
#include "base/background.hpp"
#include "kernel/word_table.hpp"
#include "runtime/fake_driver.hpp"

namespace {

using namespace kernpack;

class Threads : public WithFakeDriver {
 protected:
  Threads() { set("KERNPACK_CACHE_SIZE", "0"); }

  template <class Work>
  static void at_once(int count, const Work& work) {
    std::latch start(count);
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (int i = 0; i < count; ++i) {
      threads.emplace_back([&, i] {
        start.arrive_and_wait();
        work(i);
      });
    }
  }

  /// Exceptions are read once the threads have ended: libstdc++ counts the references to one that
  /// threads share where ThreadSanitizer cannot see it.
  template <class Work>
  static std::exception_ptr thrown_by(const Work& work) {
    try {
      work();
    } catch (...) {
      return std::current_exception();
    }
    return nullptr;
  }

  static void expect_injected_fault(const std::exception_ptr& error) {
    ASSERT_TRUE(error);
    EXPECT_THAT([&] { std::rethrow_exception(error); },
                fails_with(ErrorCode::driver, "injected fault"));
  }

  Package package = fresh();
};

TEST_F(Threads, LinkOnceForEachKey) {
  at_once(16, [&](int i) {
    use_device(i / 2 % 2);
    launch(scale(package, i % 2 == 0 ? "keep" : "negate"));
  });
  EXPECT_EQ(links(), 4U);
  EXPECT_EQ(devices.launches, 16);
}

TEST_F(Threads, TypedLookUpsGiveTheInstanceThatWasAskedFor) {
  const auto agrees = [](const Kernel& typed, const char* type, int factor, const char* op) {
    const Kernel named =
        fixture::package().kernel("scale", {{"type", type}, {"factor", factor}, {"op", op}});
    return detail::Access::instance(typed) == detail::Access::instance(named);
  };
  at_once(8, [&](int) {
    for (int round = 0; round < 50; ++round) {
      for (const auto& [op, name] :
           {std::pair(fixture::Op::keep, "keep"), {fixture::Op::negate, "negate"}}) {
        for (const int factor : {2, 3, 5})
          EXPECT_TRUE(
              agrees(fixture::scale<float>({.factor = factor, .op = op}), "f32", factor, name));
        for (const int factor : {2, 3})
          EXPECT_TRUE(
              agrees(fixture::scale<int>({.factor = factor, .op = op}), "i32", factor, name));
        EXPECT_EQ(fixture::scale<float>({.op = op}).name(), "scale");
        EXPECT_EQ(fixture::scale<int>({.op = op}).name(), "scale");
      }
      EXPECT_EQ(fixture::add().name(), "add");
      EXPECT_EQ(fixture::report().name(), "report");
      EXPECT_EQ(fixture::guard().name(), "guard");
    }
  });
}

TEST_F(Threads, TheTableOfLookUpsLosesAndMixesNothingWhileItGrows) {
  constexpr detail::Word count = 2000;
  detail::WordTable table;
  const auto instance = [](detail::Word word) {
    return reinterpret_cast<detail::Instance*>(word + 1);
  };
  at_once(8, [&](int thread) {
    for (detail::Word step = 0; step < count; ++step) {
      const detail::Word word = (step * 7 + thread * detail::Word{250}) % count;
      const std::array words = {word / 40, word % 40};
      EXPECT_THAT(table.find(3, words), testing::AnyOf(nullptr, instance(word)));
      table.insert(3, words, instance(word));
      EXPECT_EQ(table.find(3, words), instance(word));
      EXPECT_EQ(table.find(4, words), nullptr);
    }
  });
}

TEST_F(Threads, OtherKeysAndWarmHitsDoNotWaitForALink) {
  launch(scale(package, "keep"));
  std::latch stuck(1);
  std::latch release(1);
  std::atomic<bool> first = true;
  devices.on_load = [&] {
    if (first.exchange(false)) {
      stuck.count_down();
      release.wait();
    }
    return CUDA_SUCCESS;
  };
  const std::jthread slow([&] { launch(scale(package, "negate")); });
  stuck.wait();
  launch(scale(package, "keep"));
  package.kernel("add").launch({});
  EXPECT_EQ(devices.launches, 3);
  release.count_down();
}

TEST_F(Threads, EveryWaiterGetsTheRealErrorAndALaterCallTriesAgain) {
  devices.on_load = [] { return CUDA_ERROR_OUT_OF_MEMORY; };
  std::vector<std::exception_ptr> errors(8);
  at_once(8, [&](int i) { errors[i] = thrown_by([&] { launch(scale(package)); }); });
  for (const auto& error : errors) expect_injected_fault(error);
  devices.on_load = [] { return CUDA_SUCCESS; };
  launch(scale(package));
  EXPECT_EQ(devices.launches, 1);
}

TEST_F(Threads, PrefetchLinksInTheBackgroundAndReportsAFailure) {
  prefetch({scale(package, "keep"), scale(package, "negate"), scale(package, "keep")}).get();
  EXPECT_EQ(links(), 2U);
  launch(scale(package));
  EXPECT_EQ(links(), 2U);
  prefetch({}).get();
  devices.on_load = [] { return CUDA_ERROR_OUT_OF_MEMORY; };
  const auto error = thrown_by([&] { prefetch({package.kernel("add")}).get(); });
  detail::wait_for_background();
  expect_injected_fault(error);
}

TEST_F(Threads, AnInstantKernelStaysAsItIsWhileLaterLookUpsGetLto) {
  const Kernel quick = scale(package, "keep", {.instant_start = true});
  auto* const handle = quick.handle();
  at_once(8, [&](int) { launch(scale(package, "keep", {.instant_start = true})); });
  detail::wait_for_background();
  EXPECT_EQ(scale(package, "keep", {.instant_start = true}).choice().form, Form::lto);
  EXPECT_EQ(quick.choice().form, Form::cubin);
  EXPECT_EQ(quick.handle(), handle);
  EXPECT_EQ(links(), 2U);
}

TEST_F(Threads, ShareACallAndLinkEachVariantOnce) {
  const Call call = Package::open(fixture_file("calls.kernpack")).call("scale", {{"type", "f32"}});
  alignas(16) float x = 0;
  at_once(16, [&](int i) {
    use_device(i / 2 % 2);
    call(nullptr, &x, &x, &x, 8 + i % 2, 1.0F);
  });
  EXPECT_EQ(devices.launches, 16);
  EXPECT_EQ(links(), 4U);
}

TEST_F(Threads, AChildForkedDuringLinksCanLink) {
  for (int round = 0; round < 3; ++round) {
    const auto own = fresh();
    auto linking = prefetch({scale(own, "keep"), scale(own, "negate"), own.kernel("tight")});
    std::this_thread::sleep_for(std::chrono::milliseconds(5 * round));
    if (fork() == 0) {
      alarm(60);
      _exit(own.kernel("tight").handle() != nullptr && scale(own).handle() != nullptr ? 0 : 1);
    }
    int status = 1;
    wait(&status);
    EXPECT_EQ(status, 0);
    linking.get();
  }
}

}  // namespace
