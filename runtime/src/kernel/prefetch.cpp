// Links many kernels in the background, behind one future.
#include <kernpack/kernel.hpp>

#include <algorithm>

#include "access.hpp"
#include "kernel/limits.hpp"

namespace kernpack {

using namespace detail;

std::future<void> KERNPACK_ABI::prefetch(const std::vector<Kernel>& kernels) {
  struct Progress {
    Mutex mutex;
    size_t left = 0;
    std::exception_ptr error;
    std::promise<void> promise;
  };
  for (const Kernel& kernel : kernels) {
    if (!kernel) refuse_empty("Kernel");
  }
  const auto progress = std::make_shared<Progress>();
  progress->left = kernels.size() + 1;
  const auto done = [progress](const std::exception_ptr& error) {
    const std::scoped_lock lock(progress->mutex);
    if (!progress->error) progress->error = error;
    if (--progress->left > 0) return;
    if (progress->error) {
      progress->promise.set_exception(progress->error);
    } else {
      progress->promise.set_value();
    }
  };
  auto future = progress->promise.get_future();
  const auto first = std::ranges::find_if(kernels, [](const Kernel& kernel) {
    return Access::instance(kernel)->find(current_device()) == nullptr;
  });
  if (first != kernels.end()) Access::instance(*first)->load_linker();
  for (const Kernel& kernel : kernels) bind_in_background(Access::instance(kernel), done);
  done(nullptr);
  return future;
}

}  // namespace kernpack
