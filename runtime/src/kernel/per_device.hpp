// What is made once for each device, and is then found without a lock.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "base/background.hpp"
#include "nvidia/driver.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// A T has a `device`, and a `next` that this list sets.
template <class T>
class PerDevice {
 public:
  [[nodiscard]] bool empty() const { return first_.load(std::memory_order_acquire) == nullptr; }

  [[nodiscard]] const T* find(CUdevice device) const {
    const T* item = first_.load(std::memory_order_acquire);
    while (item != nullptr && item->device != device) item = item->next.get();
    return item;
  }

  /// Gives the one that another thread has added meanwhile, if there is one.
  const T& add(std::unique_ptr<T> item, Mutex& mutex) {
    const std::scoped_lock lock(mutex);
    if (const T* const other = find(item->device)) return *other;
    item->next = std::move(items_);
    items_ = std::move(item);
    first_.store(items_.get(), std::memory_order_release);
    return *items_;
  }

 private:
  std::unique_ptr<T> items_;
  std::atomic<const T*> first_ = nullptr;
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
