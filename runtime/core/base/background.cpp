#include "base/background.hpp"

#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <list>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "base/system.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

struct State {
  std::mutex mutex;
  std::condition_variable changed;
  std::list<std::function<void()>> tasks;
  unsigned workers = 0;
  /// Threads inside an Activity, and workers that are starting.
  unsigned active = 0;
  bool forking = false;
  bool exiting = false;
  /// Set once the libraries' statics are about to be destroyed: until when other threads hold back.
  std::optional<std::chrono::steady_clock::time_point> held_until;
};

State* current = nullptr;
thread_local unsigned depth = 0;
thread_local bool runs_exit = false;

/// Waits until no other thread is active.
void wait_for_others(std::unique_lock<std::mutex>& lock) {
  current->changed.wait(lock, [] { return current->active == (depth > 0 ? 1 : 0); });
}

void before_fork() {
  std::unique_lock lock(current->mutex);
  current->forking = true;
  wait_for_others(lock);
  lock.release();
}

void after_fork_in_parent() {
  current->forking = false;
  current->mutex.unlock();
  current->changed.notify_all();
}

void after_fork_in_child() {
  // The old state may record waiters that do not exist in the child.
  State* const old = std::exchange(current, new State);
  current->active = depth > 0 ? 1 : 0;
  old->tasks.clear();
}

void before_exit() {
  if (current == nullptr) return;
  std::unique_lock lock(current->mutex);
  current->exiting = true;
  wait_for_others(lock);
  // Dropping a task breaks its promise, so that nobody waits for it for good.
  const auto dropped = std::exchange(current->tasks, {});
  lock.unlock();
}

void before_libraries_exit() {
  // A static destructor may be waiting for a thread that is held back, so that cannot be for good.
  constexpr std::chrono::seconds patience(5);
  runs_exit = true;
  std::unique_lock lock(current->mutex);
  if (!current->held_until) current->held_until = std::chrono::steady_clock::now() + patience;
  lock.unlock();
  before_exit();
}

/// The calling thread does not count as active.
void hold_back(State& shared, std::unique_lock<std::mutex>& lock) {
  if (shared.held_until && !runs_exit)
    shared.changed.wait_until(lock, *shared.held_until, [] { return false; });
}

State& state() {
  static const bool started = [] {
    current = new State;
    on_fork(before_fork, after_fork_in_parent, after_fork_in_child);
    return std::atexit(before_exit) == 0;
  }();
  static_cast<void>(started);
  return *current;
}

/// The exiting thread's thread-local destructors run before every handler and static destructor,
/// those of libraries that the driver opens by itself included.
struct ExitWatch {
  ~ExitWatch() { before_exit(); }
};

bool watch_exit() noexcept {
  // The guard of a static is a lock too, and now no other thread can fork while it is held.
  state();
  if (!on_main_thread()) return false;
  thread_local const ExitWatch watch;
  return true;
}

const bool watching = watch_exit();

void work() {
  State& shared = state();
  {
    const std::scoped_lock started(shared.mutex);
    --shared.active;
    shared.changed.notify_all();
  }
  for (;;) {
    const Activity activity;
    std::unique_lock lock(shared.mutex);
    if (shared.tasks.empty() || shared.exiting) {
      --shared.workers;
      return;
    }
    const auto task = std::move(shared.tasks.front());
    shared.tasks.pop_front();
    lock.unlock();
    task();
  }
}

void enter(Activity::Kind kind) {
  if (depth++ > 0) return;
  State& shared = state();
  std::unique_lock lock(shared.mutex);
  if (kind == Activity::Kind::link) hold_back(shared, lock);
  shared.changed.wait(lock, [&] { return !shared.forking; });
  ++shared.active;
}

void leave() {
  if (--depth > 0) return;
  const std::scoped_lock lock(state().mutex);
  --state().active;
  state().changed.notify_all();
}

}  // namespace

Activity::Activity(Kind kind) { enter(kind); }
Activity::~Activity() { leave(); }

void Mutex::lock() {
  enter(Activity::Kind::brief);
  mutex_.lock();
}

void Mutex::unlock() {
  mutex_.unlock();
  leave();
}

void open_ahead_of_exit(const std::function<void()>& open) {
  const Activity activity;
  // Handlers run in reverse order. The first of these notices an exit during the loading.
  std::atexit(before_libraries_exit);
  open();
  std::atexit(before_libraries_exit);
  State& shared = state();
  std::unique_lock lock(shared.mutex);
  --shared.active;
  shared.changed.notify_all();
  hold_back(shared, lock);
  ++shared.active;
}

bool main_thread_is_watched() { return watching; }

void wait_for_background() {
  State& shared = state();
  std::unique_lock lock(shared.mutex);
  shared.changed.wait(lock, [&] { return shared.workers == 0; });
}

void run_in_background(std::function<void()> task) {
  State& shared = state();
  std::unique_lock lock(shared.mutex);
  if (shared.exiting) {
    lock.unlock();
    task();
    return;
  }
  shared.tasks.push_back(std::move(task));
  if (shared.workers > 0 && shared.workers >= usable_cores()) return;
  std::thread(work).detach();
  ++shared.workers;
  // A thread takes locks as it starts, and not every allocator frees those in a forked child.
  ++shared.active;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
