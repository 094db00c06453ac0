#include "tools/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "base/system.hpp"

namespace kernpack::compiler {

using namespace detail;

void for_each_in_parallel(size_t count, unsigned jobs, const std::function<void(size_t)>& task) {
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  std::map<size_t, std::exception_ptr> errors;
  const auto work = [&] {
    for (size_t number = next++; number < count; number = next++) {
      try {
        task(number);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(mutex);
        errors[number] = std::current_exception();
      }
    }
  };
  std::vector<std::thread> threads;
  for (size_t i = 1; i < std::min<size_t>(count, jobs == 0 ? detail::usable_cores() : jobs); ++i) {
    threads.emplace_back(work);
  }
  work();
  for (std::thread& thread : threads) thread.join();
  if (!errors.empty()) std::rethrow_exception(errors.begin()->second);
}

}  // namespace kernpack::compiler
