// Background threads, and what keeps fork and exit safe while links run.
#pragma once

#include <functional>
#include <mutex>

#include <kernpack/version.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

/// Marks work that `fork` and `exit` wait for: a child forked during another thread's link may
/// hang, and nvJitLink crashes if its statics are destroyed under it. Nests on one thread.
class Activity {
 public:
  enum class Kind {
    brief,
    /// It may enter NVIDIA's compilers. Once another thread's `exit` is destroying those, it gives
    /// the process a few seconds to end before it begins.
    link,
  };

  explicit Activity(Kind kind = Kind::brief);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();
};

/// The runtime's only lock. Holding it is an Activity, so no child is forked with it locked.
class Mutex {
 public:
  void lock();
  void unlock();

 private:
  std::mutex mutex_;
};

/// Runs `open`, which loads a library. From whichever thread it is called, `exit` then waits for
/// every Activity before it destroys what the library made as it was loaded. While the library's
/// constructors run, only a watched main thread can exit safely.
void open_ahead_of_exit(const std::function<void()>& open);

/// Whether the main thread waits for every Activity before it runs any exit handler. It does if it
/// is the thread that loaded this code.
bool main_thread_is_watched();

/// Runs a task that does not throw, on one of at most as many threads as there are cores. Tasks
/// that have not begun are dropped at exit, and in a forked child.
void run_in_background(std::function<void()> task);

/// Returns once no task is queued or running.
void wait_for_background();

}  // namespace kernpack::inline KERNPACK_ABI::detail
