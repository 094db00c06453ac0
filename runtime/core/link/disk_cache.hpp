// Linked kernels on disk, shared by processes. No fault of the disk is ever more than a miss.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/hash.hpp"
#include "base/system.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

class DiskCache {
 public:
  struct Usage {
    size_t entries = 0;
    std::uint64_t bytes = 0;
  };

  /// A limit of zero turns it off. `shared` trusts what other users can write, and lets them read.
  DiskCache(std::string folder, std::uint64_t limit, bool shared);
  /// As the environment describes it.
  static DiskCache from_settings();

  /// Why it is not in use, or empty.
  [[nodiscard]] std::string obstacle() const;
  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] std::uint64_t limit() const { return limit_; }

  /// What `linker` made for the key. Without a linker, what any made.
  [[nodiscard]] std::optional<std::string> find(Key key, std::optional<std::uint64_t> linker) const;
  /// Then evicts the entries that were used longest ago. Returns whether it was stored.
  bool store(Key key, std::uint64_t linker, std::string_view code) const;
  /// Waits while another process links for the key.
  void lock(Key key, std::optional<FileLock>& lock) const;

  [[nodiscard]] Usage usage() const;
  /// Removes the cache's own files and no others.
  Usage clear() const;

 private:
  struct Stored {
    std::string path;
    FileStatus status;
    /// A finished entry, not a lock or a partial file.
    bool entry = false;
  };

  [[nodiscard]] bool ready_to_write() const;
  [[nodiscard]] std::optional<std::string> read(const std::string& name) const;
  [[nodiscard]] std::vector<Stored> files() const;
  void evict() const;

  std::string folder_;
  std::uint64_t limit_;
  bool shared_;
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
