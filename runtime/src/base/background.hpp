// Background threads, and what keeps fork and exit safe while links run.
#pragma once

#include <functional>

#include <kernpack/version.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

/// Marks work that `fork` and `exit` wait for: a child forked during another thread's link may
/// hang, and nvJitLink crashes if its statics are destroyed under it. Nests on one thread.
class Activity {
 public:
  Activity();
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();
};

/// Runs a task that does not throw, on one of at most as many threads as there are cores. Tasks
/// that have not begun are dropped at exit, and in a forked child.
void run_in_background(std::function<void()> task);

/// Returns once no task is queued or running.
void wait_for_background();

}  // namespace kernpack::inline KERNPACK_ABI::detail
