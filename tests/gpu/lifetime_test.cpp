// Contexts, capture, forks and exits.
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "gpu/on_gpu.hpp"
#include "nvidia/driver.hpp"

using Lifetime = OnGpu;

TEST_F(Lifetime, TheSameKernelWorksInASecondContextWithItsOwnGlobals) {
  void* const cuda = kernpack::detail::open_library("libcuda.so.1");
  const auto create = reinterpret_cast<CUresult (*)(CUcontext*, unsigned, CUdevice)>(
      kernpack::detail::library_symbol(cuda, "cuCtxCreate_v2"));
  const auto destroy = reinterpret_cast<CUresult (*)(CUcontext)>(
      kernpack::detail::library_symbol(cuda, "cuCtxDestroy_v2"));
  const auto add = fresh().kernel("add");
  add.launch({.block = 2});
  CUcontext second = nullptr;
  ASSERT_EQ(create(&second, 0, 0), CUDA_SUCCESS);
  add.launch({.block = 5});
  EXPECT_EQ(add.global<int>("fixture::total").read(), 5);
  ASSERT_EQ(destroy(second), CUDA_SUCCESS);
  EXPECT_EQ(add.global<int>("fixture::total").read(), 2);
}

TEST_F(Lifetime, RefusedContextAfterAResetIsStartedAgain) {
  const auto add = fresh().kernel("add");
  add.launch({.block = 2});
  ASSERT_EQ(cudaDeviceReset(), cudaSuccess);
  add.launch({.block = 3});
  EXPECT_EQ(add.global<int>("fixture::total").read(), 3);
  ASSERT_EQ(cudaDeviceReset(), cudaSuccess);
  EXPECT_EQ(add.global<int>("fixture::total").read(), 0);
}

TEST_F(Lifetime, AThreadWithoutAContextGetsOne) {
  const auto add = fresh().kernel("add");
  std::thread([&] { add.launch({.block = 2}); }).join();
  EXPECT_EQ(add.global<int>("fixture::total").read(), 2);
}

TEST_F(Lifetime, FirstUseDuringCaptureKeepsTheCaptureValid) {
  for (const char* linker : {"", "none"}) {
    set("KERNPACK_NVJITLINK", linker);
    set("KERNPACK_CACHE_SIZE", "0");
    const Mapped<float> values(1, 1);
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    cudaStreamCreate(&stream);
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    const auto scale = doubling();
    scale.launch({.block = 32, .stream = stream}, values.get(), 1);
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&executable, graph, 0), cudaSuccess);
    for (int i = 0; i < 3; ++i) cudaGraphLaunch(executable, stream);
    scale.check(stream);
    EXPECT_EQ(values[0], -8);
  }
}

TEST_F(Lifetime, APreloadedKernelRunsWhileAnotherSpins) {
  const Mapped<int> flag(2);
  const auto report = fresh().kernel("report");
  report.preload();
  report.global<int>("fixture::total").write(1);
  cudaStream_t streams[2] = {};
  for (auto& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  fixture::spin().launch({.stream = streams[0]}, flag.get());
  report.launch({.stream = streams[1]}, flag.get());
  cudaDeviceSynchronize();
  EXPECT_EQ(flag[1], 1);
}

TEST_F(Lifetime, AKernelThatIsReleasedWhileItRunsFinishes) {
  const Mapped<int> flag(2);
  std::thread release([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(1500));
    *static_cast<volatile int*>(flag.get()) = 1;
  });
  fresh().kernel("spin").launch({}, flag.get());
  release.join();
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(flag[1], 1);
}

/// These run in a new process, which has made no CUDA call.
class NewProcess : public OnGpu {
 protected:
  void SetUp() override {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    if (!std::filesystem::exists("/dev/nvidiactl")) GTEST_SKIP() << "there is no GPU";
    set("KERNPACK_CACHE_SIZE", "0");
  }

  static int launch_in_child() {
    const auto scale = doubling();
    if (fork() == 0) _exit(apply(scale, 4) == -8 ? 0 : 1);
    int status = 1;
    wait(&status);
    return status == 0 && apply(scale, 1) == -2 ? 0 : 1;
  }

  struct LaunchesAtExit {
    const char* name;

    ~LaunchesAtExit() {
      try {
        fixture::package().kernel(name).launch({.block = 1});
        const int total = fixture::add().global<int>("fixture::total").read();
        std::fprintf(stderr, "launched, and the total is %d", total);
      } catch (const kernpack::Error& error) {
        std::fprintf(stderr, "refused: %s", error.what());
      }
    }
  };
};

TEST_F(NewProcess, AChildForkedAfterALookUpLaunches) {
  EXPECT_EXIT(std::exit(launch_in_child()), testing::ExitedWithCode(0), "");
}

TEST_F(NewProcess, AStaticDestructorLaunchesOrGetsAnError) {
  for (const bool linked_before : {true, false}) {
    const auto run = [&] {
      static const LaunchesAtExit at_exit{"add"};
      linked_before ? fixture::add().preload() : doubling().preload();
      std::exit(0);
    };
    EXPECT_EXIT(run(), testing::ExitedWithCode(0),
                "launched, and the total is 1|refused: .*CUDA_ERROR_DEINITIALIZED");
  }
}

TEST_F(NewProcess, ABackgroundLinkOutlivesTheCallersOwnContext) {
  const auto run = [] {
    const auto& table = kernpack::detail::driver();
    void* const library = kernpack::detail::open_library("libcuda.so.1");
    const auto create = reinterpret_cast<CUresult (*)(CUcontext*, unsigned, CUdevice)>(
        kernpack::detail::library_symbol(library, "cuCtxCreate_v2"));
    const auto destroy = reinterpret_cast<CUresult (*)(CUcontext)>(
        kernpack::detail::library_symbol(library, "cuCtxDestroy_v2"));
    CUcontext own = nullptr;
    if (create(&own, 0, 0) != CUDA_SUCCESS) return 1;
    const kernpack::Kernel scale = doubling();
    auto linked = kernpack::prefetch({scale});
    destroy(own);
    linked.get();
    table.context_set_current(nullptr);
    return apply(scale, 4) == -8 ? 0 : 1;
  };
  EXPECT_EXIT(std::exit(run()), testing::ExitedWithCode(0), "");
}

TEST_F(NewProcess, ExitsWhileLinksRunInTheBackground) {
  const auto run = [] {
    kernpack::prefetch({doubling(), fixture::tight(), fixture::grid_sum(), fixture::guard()});
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    std::exit(0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}
