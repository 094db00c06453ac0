#include "link/disk_cache.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "base/log.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

constexpr std::string_view entry_ending = ".kernel";
constexpr size_t key_digits = 32;

/// An entry is this seal and then the code. The seal covers the name, so a misplaced file fails.
Key seal(const std::string& name, std::string_view code) {
  return KeyBuilder().add("kernpack cache 1").add(name).add(checksum(code)).key();
}

std::string entry_name(Key key, std::uint64_t linker) {
  return concat(key.name(), '-', hexadecimal(linker), entry_ending);
}

}  // namespace

DiskCache::DiskCache(std::string folder, std::uint64_t limit, bool shared)
    : folder_(std::move(folder)), limit_(limit), shared_(shared) {}

DiskCache DiskCache::from_settings() {
  return {cache_folder_setting(), cache_size_setting(), flag_setting("KERNPACK_CACHE_SHARED")};
}

std::string DiskCache::obstacle() const {
  if (limit_ == 0) return "KERNPACK_CACHE_SIZE is 0";
  if (folder_.empty()) return "neither KERNPACK_CACHE_DIR nor HOME is set";
  const auto status = file_status(folder_);
  if (status && !status->folder) return folder_ + " is no folder";
  if (status && !status->trusted && !shared_) {
    return concat("other users can write ", folder_, "; set KERNPACK_CACHE_SHARED=1 to trust them");
  }
  return {};
}

bool DiskCache::ready_to_write() const {
  std::string cause = obstacle();
  try {
    if (cause.empty()) make_folders(folder_, !shared_);
  } catch (const Error& error) {
    cause = error.cause();
  }
  if (!cause.empty()) log(LogLevel::info, "the disk cache is off: " + cause);
  return cause.empty();
}

std::optional<std::string> DiskCache::read(const std::string& name) const {
  const std::string path = concat(folder_, '/', name);
  const auto status = file_status(path);
  if (!status || !(status->trusted || shared_) || status->size <= sizeof(Key)) return std::nullopt;
  try {
    const File file(path);
    std::string code = file.read(sizeof(Key), status->size);
    if (read_at<Key>(file.read(0, sizeof(Key)), 0) != seal(name, code)) return std::nullopt;
    touch_file(path);
    return code;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<std::string> DiskCache::find(Key key, std::optional<std::uint64_t> linker) const {
  if (!obstacle().empty()) return std::nullopt;
  if (linker) return read(entry_name(key, *linker));
  const std::string prefix = key.name();
  for (const std::string& name : folder_entries(folder_)) {
    if (!name.starts_with(prefix) || !name.ends_with(entry_ending)) continue;
    if (auto code = read(name)) return code;
  }
  return std::nullopt;
}

bool DiskCache::store(Key key, std::uint64_t linker, std::string_view code) const {
  if (code.size() + sizeof(Key) > limit_ || !ready_to_write()) return false;
  const std::string name = entry_name(key, linker);
  try {
    write_file(concat(folder_, '/', name), concat(bytes_of(seal(name, code)), code), !shared_);
  } catch (const Error& error) {
    log(LogLevel::info, "the disk cache is not written: " + error.cause());
    return false;
  }
  evict();
  return true;
}

void DiskCache::lock(Key key, std::optional<FileLock>& lock) const {
  // A process that is stopped and not dead holds its lock for good.
  constexpr std::chrono::seconds patience(120);
  if (ready_to_write()) lock.emplace(concat(folder_, '/', key.name(), ".lock"), patience);
}

std::vector<DiskCache::Stored> DiskCache::files() const {
  std::vector<Stored> found;
  for (const std::string& name : folder_entries(folder_)) {
    const bool entry = name.ends_with(entry_ending);
    const bool own = name.find_first_not_of("0123456789abcdef") == key_digits &&
                     (entry || name.ends_with(".lock") || name.ends_with(".part"));
    const std::string path = concat(folder_, '/', name);
    const auto status = own ? file_status(path) : std::nullopt;
    if (status) found.push_back({path, *status, entry});
  }
  return found;
}

void DiskCache::evict() const {
  auto stored = files();
  std::ranges::sort(stored, std::greater(),
                    [](const Stored& file) { return file.status.modified; });
  const auto abandoned = std::chrono::system_clock::now() - std::chrono::minutes(10);
  std::uint64_t total = 0;
  for (const Stored& file : stored) {
    if (file.entry) total += file.status.size;
    if (file.entry ? total > limit_ : file.status.modified < abandoned) remove_file(file.path);
  }
}

DiskCache::Usage DiskCache::usage() const {
  Usage usage;
  for (const Stored& file : files()) {
    usage.entries += file.entry ? 1 : 0;
    usage.bytes += file.status.size;
  }
  return usage;
}

DiskCache::Usage DiskCache::clear() const {
  const Usage before = usage();
  for (const Stored& file : files()) remove_file(file.path);
  const Usage after = usage();
  return {before.entries - std::min(before.entries, after.entries),
          before.bytes - std::min(before.bytes, after.bytes)};
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
