// Linked kernels on disk, shared by processes. No fault of the disk is ever more than a miss.
//
// Each maker has a folder of entries, so a look-up opens one file for each maker at most. A tally
// of the bytes stored tells when to evict, so a store lists nothing until then.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kernpack/settings.hpp>

#include "base/hash.hpp"
#include "base/system.hpp"
#include "code/targets.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// The tools that linked some code.
struct Maker {
  CudaVersion version;
  std::uint64_t identity = 0;
};

class DiskCache {
 public:
  struct Usage {
    size_t entries = 0;
    std::uint64_t bytes = 0;
  };

  /// One that is off.
  DiskCache() = default;
  explicit DiskCache(const Settings& settings);

  /// Why it is not in use, or empty.
  [[nodiscard]] std::string obstacle() const;
  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] std::uint64_t limit() const { return limit_; }

  [[nodiscard]] std::optional<std::string> find(Key key, Maker maker) const;
  /// What any maker made whose code a driver of this version can load.
  [[nodiscard]] std::optional<std::string> find_any(Key key,
                                                    std::optional<CudaVersion> driver) const;
  /// Past the limit, evicts the entries that were used longest ago. Returns whether it was stored.
  bool store(Key key, Maker maker, std::string_view code) const;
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

  [[nodiscard]] std::string makers_folder() const;
  [[nodiscard]] unsigned folder_mode() const;
  /// Makes a folder within the cache.
  [[nodiscard]] bool ready_to_write(const std::string& inner) const;
  [[nodiscard]] std::optional<std::string> read(const std::string& name) const;
  [[nodiscard]] std::vector<Stored> files() const;
  void evict() const;

  std::string folder_;
  std::uint64_t limit_ = 0;
  /// It trusts what other users can write, and lets them read.
  bool shared_ = false;
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
