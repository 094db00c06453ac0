// Linked code that the driver has loaded, and the cache that makes each once.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "link/routes.hpp"
#include "nvidia/driver.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// A CUlibrary. It belongs to no context, and serves every device of one capability.
class Library {
 public:
  /// Throws RefusedCode if the fault lies in the code.
  Library(const Linked& linked, const Recipe& recipe, Capability device);

  /// A caller has the handle of one of its kernels, and may have changed that one's attributes.
  std::atomic<bool> exposed = false;

  [[nodiscard]] CUlibrary handle() const { return handle_.get(); }
  /// The kernel at a position among the recipe's entries.
  [[nodiscard]] CUkernel kernel(std::uint32_t member) const { return kernels_.at(member); }
  [[nodiscard]] Route route() const { return route_; }
  [[nodiscard]] Form form() const { return form_; }
  [[nodiscard]] Capability device() const { return device_; }
  /// The kernel that it was first loaded for, as a position in the index.
  [[nodiscard]] std::uint32_t owner() const { return owner_; }
  /// Its code holds a KERNPACK_RAISE.
  [[nodiscard]] bool raises() const { return raises_; }

 private:
  struct Unload {
    void operator()(CUlibrary library) const;
  };

  std::unique_ptr<CUlib_st, Unload> handle_;
  std::vector<CUkernel> kernels_;
  Route route_;
  Form form_;
  Capability device_;
  std::uint32_t owner_;
  bool raises_ = false;
};

class LibraryCache {
 public:
  /// Calls `make` once however many threads ask, without a lock held. If it throws, every waiter
  /// gets the exception, and a later call tries again. Without `keep`, the library is forgotten
  /// when its last user lets go of it.
  std::shared_ptr<Library> get(Key key, bool keep,
                               const std::function<std::shared_ptr<Library>()>& make);

  /// Those that are loaded.
  std::vector<std::shared_ptr<Library>> all();

 private:
  struct Entry {
    /// Valid while the library is being made.
    std::shared_future<std::shared_ptr<Library>> pending;
    std::weak_ptr<Library> made;
    std::shared_ptr<Library> kept;
  };

  Mutex mutex_;
  std::map<Key, Entry> entries_;
  size_t next_sweep_ = 64;
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
