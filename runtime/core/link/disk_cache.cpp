#include "link/disk_cache.hpp"

#include <algorithm>
#include <map>

#include "base/bytes.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

constexpr std::string_view entry_ending = ".kernel";
constexpr size_t key_digits = 32;
constexpr std::uint64_t default_limit = 1ULL << 30U;
constexpr const char* tally_name = "/size";
/// The bytes that one step of the tally stands for.
constexpr std::uint64_t tally_unit = 256;

/// An entry is this seal and then the code. The seal covers the name, so a misplaced file fails.
Key seal(const std::string& name, std::string_view code) {
  return KeyBuilder().add("kernpack cache 1").add(name).add(checksum(code)).key();
}

std::string maker_name(Maker maker) {
  return concat(maker.version.name(), '-', hexadecimal(maker.identity));
}

std::optional<CudaVersion> version_of_maker(std::string_view name) {
  return CudaVersion::parse(name.substr(0, name.find('-')));
}

std::string entry_name(std::string_view maker, Key key) {
  return concat(maker, '/', key.name(), entry_ending);
}

}  // namespace

DiskCache::DiskCache(const Settings& settings)
    : folder_(settings.cache_dir.value_or("")),
      limit_(settings.cache_size.value_or(default_limit)),
      shared_(settings.cache_shared.value_or(false)) {}

std::string DiskCache::makers_folder() const { return folder_ + "/linked"; }

unsigned DiskCache::folder_mode() const {
  // Whoever may write a shared cache may write all of it.
  const auto status = shared_ ? file_status(folder_) : std::nullopt;
  return status ? status->mode : 0700;
}

std::string DiskCache::obstacle() const {
  if (limit_ == 0) return "KERNPACK_CACHE_SIZE is 0";
  if (folder_.empty()) return "neither KERNPACK_CACHE_DIR nor HOME is set";
  const auto status = file_status(folder_);
  if (status && !status->folder) return folder_ + " is not a directory";
  if (status && !status->trusted && !shared_) {
    return concat("other users can write ", folder_, "; set KERNPACK_CACHE_SHARED=1 to trust them");
  }
  return {};
}

bool DiskCache::ready_to_write(const std::string& inner) const {
  std::string cause = obstacle();
  try {
    if (cause.empty()) {
      make_folders(folder_, !shared_);
      if (inner != folder_) make_folder(makers_folder(), folder_mode());
      make_folder(inner, folder_mode());
    }
  } catch (const Error& error) {
    cause = error.cause();
  }
  if (!cause.empty()) log(LogLevel::info, "the disk cache is off: " + cause);
  return cause.empty();
}

std::optional<std::string> DiskCache::read(const std::string& name) const {
  const std::string path = concat(makers_folder(), '/', name);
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

std::optional<std::string> DiskCache::find(Key key, Maker maker) const {
  return obstacle().empty() ? read(entry_name(maker_name(maker), key)) : std::nullopt;
}

std::optional<std::string> DiskCache::find_any(Key key, std::optional<CudaVersion> driver) const {
  if (!obstacle().empty()) return std::nullopt;
  for (const std::string& maker : folder_entries(makers_folder())) {
    const auto version = version_of_maker(maker);
    if (!version || (driver && version->major > driver->major)) continue;
    if (auto code = read(entry_name(maker, key))) return code;
  }
  return std::nullopt;
}

bool DiskCache::store(Key key, Maker maker, std::string_view code) const {
  const std::string name = entry_name(maker_name(maker), key);
  const std::string path = concat(makers_folder(), '/', name);
  const std::uint64_t size = sizeof(Key) + code.size();
  if (size > limit_ || !ready_to_write(folder_of(path))) return false;
  try {
    write_file(path, concat(bytes_of(seal(name, code)), code), !shared_);
  } catch (const Error& error) {
    log(LogLevel::info, "the disk cache is not written: " + error.cause());
    return false;
  }
  const auto tally = add_to_tally(makers_folder() + tally_name, size / tally_unit + 1);
  if (!tally || *tally > limit_ / tally_unit) evict();
  return true;
}

void DiskCache::lock(Key key, std::optional<FileLock>& lock) const {
  // A process that is stopped and not dead holds its lock for good.
  constexpr std::chrono::seconds patience(120);
  if (limit_ > 0 && ready_to_write(folder_))
    lock.emplace(concat(folder_, '/', key.name(), ".lock"), patience);
}

std::vector<DiskCache::Stored> DiskCache::files() const {
  // The locks are at the top, as are the entries of the first release.
  std::vector<std::string> folders = {folder_};
  for (const std::string& maker : folder_entries(makers_folder())) {
    if (version_of_maker(maker)) folders.push_back(concat(makers_folder(), '/', maker));
  }
  std::vector<Stored> found;
  for (const std::string& folder : folders) {
    for (const std::string& name : folder_entries(folder)) {
      const bool entry = name.ends_with(entry_ending);
      const bool own = name.find_first_not_of("0123456789abcdef") == key_digits &&
                       (entry || name.ends_with(".lock") || name.ends_with(".part"));
      const std::string path = concat(folder, '/', name);
      const auto status = own ? file_status(path) : std::nullopt;
      if (status) found.push_back({path, *status, entry});
    }
  }
  return found;
}

void DiskCache::evict() const {
  const auto abandoned = std::chrono::system_clock::now() - std::chrono::minutes(10);
  const std::vector<Stored> stored = files();
  std::multimap<std::chrono::system_clock::time_point, const Stored*> by_age;
  std::uint64_t total = 0;
  for (const Stored& file : stored) {
    if (file.entry) by_age.emplace(file.status.modified, &file);
    if (file.entry) total += file.status.size;
    if (!file.entry && file.status.modified < abandoned) remove_file(file.path);
  }
  // With a tenth free, the next listing is as many stores away as a tenth of the entries.
  const std::uint64_t goal = total > limit_ ? limit_ - limit_ / 10 : limit_;
  for (auto oldest = by_age.begin(); total > goal && by_age.size() > 1;) {
    remove_file(oldest->second->path);
    total -= oldest->second->status.size;
    oldest = by_age.erase(oldest);
  }
  set_tally(makers_folder() + tally_name, total / tally_unit + 1, folder_mode() & 0666U);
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
  remove_file(makers_folder() + tally_name);
  const Usage after = usage();
  return {before.entries - std::min(before.entries, after.entries),
          before.bytes - std::min(before.bytes, after.bytes)};
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
