// Many threads and processes on one tiny cache, while processes are killed at random.
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <random>
#include <thread>

#include "gpu/on_gpu.hpp"

namespace {

long resident_megabytes() {
  malloc_trim(0);
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE) >> 20;
}

class Soak : public OnGpu {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists("/dev/nvidiactl")) GTEST_SKIP() << "there is no GPU";
    if (std::getenv("KERNPACK_TEST_SOAK") == nullptr)
      GTEST_SKIP() << "run alone, with KERNPACK_TEST_SOAK=1";
  }

  /// A request by a random route, or with a function that nobody has linked before.
  static bool request(std::mt19937& random, float* value, cudaStream_t stream) {
    const int factor = random() % 2 == 0 ? 2 : 3;
    const int offset = random() % 4 == 0 ? static_cast<int>(random() % 100'000) : 0;
    kernpack::KernelOptions options{.instant_start = random() % 2 == 0};
    if (random() % 3 == 0) options.form = kernpack::Form::ptx;
    if (offset != 0) {
      const auto text =
          "__device__ float f(float x) { return x + " + std::to_string(offset) + "; }";
      options.slots.emplace("op", kernpack::Code::source(text, "f"));
    }
    const auto package = random() % 2 == 0 ? fresh() : fixture::package();
    const auto scale =
        package.kernel("scale", {{"type", "f32"}, {"factor", factor}, {"op", "keep"}}, options);
    *value = 1;
    scale.launch({.block = 32, .stream = stream}, value, 1);
    scale.check(stream);
    return *value == static_cast<float>((1 + offset) * factor);
  }

  static int wrong_results(int requests) {
    std::atomic<int> wrong = 0;
    std::vector<std::jthread> threads(16);
    for (auto& thread : threads) {
      thread = std::jthread([&] {
        std::mt19937 random(std::random_device{}());
        const Mapped<float> value(1);
        for (int i = 0; i < requests; ++i)
          wrong += request(random, value.get(), cudaStreamPerThread) ? 0 : 1;
      });
    }
    threads.clear();
    return wrong;
  }

  static pid_t start_worker() {
    const pid_t child = fork();
    if (child != 0) return child;
    int wrong = wrong_results(20);
    const long warm = resident_megabytes();
    wrong += wrong_results(40);
    const long end = resident_megabytes();
    std::printf("960 requests, %d wrong; resident %ld MB after 320, %ld MB at the end\n", wrong,
                warm, end);
    std::exit(wrong == 0 && end < warm * 11 / 10 ? 0 : 1);
  }
};

TEST_F(Soak, AllResultsAreRightAndMemoryIsFlat) {
  set("KERNPACK_CACHE_SIZE", "20K");
  std::vector<pid_t> workers(8);
  for (pid_t& worker : workers) worker = start_worker();
  std::mt19937 random(std::random_device{}());
  for (int kills = 0; kills < 6; ++kills) {
    std::this_thread::sleep_for(std::chrono::milliseconds(500 + random() % 2000));
    pid_t& victim = workers[random() % workers.size()];
    int status = 0;
    kill(victim, SIGKILL);
    waitpid(victim, &status, 0);
    EXPECT_TRUE(status == 0 || WTERMSIG(status) == SIGKILL) << status;
    victim = start_worker();
  }
  for (const pid_t worker : workers) {
    int status = -1;
    waitpid(worker, &status, 0);
    EXPECT_EQ(status, 0);
  }
}

}  // namespace
