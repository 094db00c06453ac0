#include "base/system.hpp"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <set>
#include <system_error>
#include <thread>

#include <kernpack/error.hpp>

#include "base/hash.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

constexpr int tally_flags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;

[[noreturn]] void fail(std::string_view action, std::string_view path) {
  const std::string reason = std::generic_category().message(errno);
  throw_error(ErrorCode::system, concat("cannot ", action, " '", path, "': ", reason));
}

std::string read_if_there(const std::string& path) {
  try {
    return read_file(path);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

std::string environment(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

File::File(const std::string& path) : File(path, O_RDONLY, 0) {}

File::File(const std::string& path, int flags, unsigned mode)
    : descriptor_(open(path.c_str(), flags | O_CLOEXEC, mode)) {
  if (descriptor_ < 0) fail(flags == O_RDONLY ? "read" : "write", path);
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::uint64_t File::size() const {
  struct stat status = {};
  return fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

std::string File::read(std::uint64_t offset, std::uint64_t size) const {
  // A damaged size must not exhaust memory. A small one is not worth a system call.
  if (size > 1U << 20U) {
    const std::uint64_t end = this->size();
    size = offset < end ? std::min(size, end - offset) : 0;
  }
  std::string bytes(size, '\0');
  size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t count = pread(descriptor_, bytes.data() + done, bytes.size() - done,
                                static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    done += count;
  }
  bytes.resize(done);
  return bytes;
}

std::string read_file(const std::string& path, std::uint64_t limit) {
  const File file(path);
  std::string bytes;
  std::string chunk(1U << 16U, '\0');
  while (bytes.size() <= limit) {
    const ssize_t count = ::read(file.descriptor_, chunk.data(), chunk.size());
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail("read", path);
    if (count > 0) bytes.append(chunk, 0, count);
  }
  return bytes;
}

void write_file(const std::string& path, std::string_view bytes, bool owner_only) {
  // A rename would replace a device or a pipe, such as /dev/null, with a file.
  struct stat status = {};
  const bool in_place = stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
  std::uint32_t mark = 0;
  if (getentropy(&mark, sizeof mark) != 0) fail("write", path);
  const std::string written =
      in_place ? path : concat(path, '.', hexadecimal(mark).substr(8), ".part");
  const int descriptor =
      open(written.c_str(), O_WRONLY | O_CLOEXEC | (in_place ? 0 : O_CREAT | O_EXCL),
           owner_only ? 0600 : 0666);
  if (descriptor < 0) fail("write", path);
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) break;
    if (count > 0) bytes.remove_prefix(count);
  }
  const bool complete = close(descriptor) == 0 && bytes.empty();
  if (complete && (in_place || rename(written.c_str(), path.c_str()) == 0)) return;
  const int cause = errno;
  if (!in_place) remove_file(written);
  errno = cause;
  fail("write", path);
}

FileLock::FileLock(std::string path, std::chrono::seconds patience) : path_(std::move(path)) {
  try {
    File file(path_, O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (flock(file.descriptor_, LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK || std::chrono::steady_clock::now() > deadline) return;
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    file_.emplace(std::move(file));
  } catch (const Error&) {
    file_.reset();
  }
}

FileLock::~FileLock() {
  if (!file_) return;
  remove_file(path_);
  // Closing is not enough while a forked child holds the same descriptor.
  flock(file_->descriptor_, LOCK_UN);
}

std::optional<FileStatus> file_status(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  const auto modified = std::chrono::seconds(status.st_mtim.tv_sec) +
                        std::chrono::nanoseconds(status.st_mtim.tv_nsec);
  return FileStatus{.size = static_cast<std::uint64_t>(status.st_size),
                    .modified = std::chrono::system_clock::time_point(modified),
                    .folder = S_ISDIR(status.st_mode),
                    .trusted = (status.st_uid == geteuid() || status.st_uid == 0) &&
                               (status.st_mode & (S_IWGRP | S_IWOTH)) == 0,
                    .mode = status.st_mode & 07777U,
                    .owner = status.st_uid};
}

void make_folders(const std::string& path, bool owner_only) {
  if (path.empty() || file_status(path)) return;
  make_folders(folder_of(path), owner_only);
  if (mkdir(path.c_str(), owner_only ? 0700 : 0777) != 0 && errno != EEXIST) fail("create", path);
}

void make_folder(const std::string& path, unsigned mode) {
  if (file_status(path)) return;
  if (mkdir(path.c_str(), mode) == 0) {
    chmod(path.c_str(), mode);
  } else if (errno != EEXIST) {
    fail("create", path);
  }
}

std::vector<std::string> folder_entries(const std::string& path) {
  std::set<std::string> names;
  DIR* const folder = opendir(path.c_str());
  if (folder == nullptr) return {};
  while (const dirent* entry = readdir(folder)) {
    if (entry->d_name[0] != '.') names.emplace(entry->d_name);
  }
  closedir(folder);
  return {names.begin(), names.end()};
}

void remove_file(const std::string& path) { unlink(path.c_str()); }

void touch_file(const std::string& path) { utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

std::optional<std::uint64_t> add_to_tally(const std::string& path, std::uint64_t amount) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_APPEND | tally_flags);
  if (descriptor < 0) return std::nullopt;
  const std::string zeros(amount, '\0');
  const bool added = std::cmp_equal(write(descriptor, zeros.data(), amount), amount);
  const off_t sum = lseek(descriptor, 0, SEEK_END);
  close(descriptor);
  return added && sum >= 0 ? std::optional(sum) : std::nullopt;
}

void set_tally(const std::string& path, std::uint64_t value, unsigned mode) {
  // A new file, since in a shared folder the old one could be a link to another.
  remove_file(path);
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | tally_flags, mode);
  if (descriptor < 0) return;
  if (fchmod(descriptor, mode) != 0 || ftruncate(descriptor, static_cast<off_t>(value)) != 0)
    remove_file(path);
  close(descriptor);
}

std::string place_open_to_all(const std::string& path, unsigned owner) {
  for (const std::string& file : {real_path(path), path}) {
    // That of the entry that leads on from `place`.
    std::optional<unsigned> inner_owner;
    for (std::string place = file; !place.empty(); place = folder_of(place)) {
      struct stat status = {};
      struct stat link = {};
      if (stat(place.c_str(), &status) != 0 || lstat(place.c_str(), &link) != 0) return place;
      const bool guarded = (status.st_mode & S_ISVTX) != 0 && place != folder_of(file) &&
                           (inner_owner == 0U || inner_owner == geteuid() || inner_owner == owner);
      if ((status.st_mode & S_IWOTH) != 0 && !guarded) return place;
      inner_owner = link.st_uid;
    }
  }
  return {};
}

std::string folder_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  return std::string(path.substr(0, slash == std::string_view::npos ? 0 : slash));
}

std::string_view ending_of(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  return dot == std::string_view::npos || path[dot] == '/' ? "" : path.substr(dot);
}

void* open_library(const std::string& path) {
  void* const library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) throw_error(ErrorCode::missing_library, dlerror());
  return library;
}

void* library_symbol(void* library, const char* name) { return dlsym(library, name); }

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* list) {
        add_text(*static_cast<std::vector<std::string>*>(list), info->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

std::vector<std::string> loader_folders() {
  // The folders depend on who asks: this library's own run path counts.
  Dl_info self = {};
  void* module = nullptr;
  Dl_serinfo sizes = {};
  if (dladdr1(reinterpret_cast<void*>(&loader_folders), &self, &module, RTLD_DL_LINKMAP) == 0 ||
      dlinfo(module, RTLD_DI_SERINFOSIZE, &sizes) != 0) {
    return {};
  }
  std::vector<Dl_serinfo> buffer(sizes.dls_size / sizeof(Dl_serinfo) + 1, sizes);
  if (dlinfo(module, RTLD_DI_SERINFO, buffer.data()) != 0) return {};
  std::vector<std::string> folders;
  folders.reserve(sizes.dls_cnt);
  const Dl_serpath* const paths = buffer[0].dls_serpath;
  for (unsigned i = 0; i < sizes.dls_cnt; ++i) add_text(folders, paths[i].dls_name);
  return folders;
}

std::vector<std::string> loader_cache_paths(std::string_view name) {
  // The cache ends in a table of NUL-terminated paths, which is all that is needed of it.
  const std::string path = "/etc/ld.so.cache";
  const std::string cache = file_status(path) ? read_file(path) : "";
  const std::string wanted = concat('/', name, '\0');
  std::vector<std::string> paths;
  for (size_t at = cache.find(wanted); at != std::string::npos; at = cache.find(wanted, at + 1)) {
    add_text(paths, cache.c_str() + cache.rfind('\0', at) + 1);
  }
  return paths;
}

std::string real_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  return real ? real.get() : path;
}

std::string program_path_as_started() {
  std::string name = program_invocation_name;
  if (contains(name, "/")) return name.starts_with('/') ? name : concat(real_path("."), '/', name);
  const std::string path = environment("PATH");
  for (const std::string_view folder : split(path, ':')) {
    if (std::string found = concat(folder, '/', name); real_path(found) == program_path())
      return found;
  }
  return {};
}

std::string module_path_as_loaded(const void* address) {
  Dl_info info = {};
  return dladdr(address, &info) != 0 && info.dli_fname[0] == '/' ? info.dli_fname : "";
}

std::string program_path() { return real_path("/proc/self/exe"); }

std::string module_path(const void* address) {
  Dl_info info = {};
  link_map* module = nullptr;
  const bool found =
      dladdr1(address, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) != 0;
  return found && module->l_name[0] != '\0' ? real_path(module->l_name) : program_path();
}

std::optional<unsigned> cores_of_group(const std::string& root, std::string group) {
  std::optional<unsigned> fewest;
  for (;; group = folder_of(group)) {
    // Version 2 of control groups has both numbers in one file, and version 1 in two.
    std::string text;
    for (const char* name : {"/cpu.max", "/cpu.cfs_quota_us", "/cpu.cfs_period_us"})
      text += concat(trim(read_if_there(concat(root, group, name))), ' ');
    const auto words = split(text, ' ');
    const auto quota = words.size() == 2 ? parse_number<std::uint64_t>(words[0]) : std::nullopt;
    const auto period = quota ? parse_number<std::uint64_t>(words[1]).value_or(0) : 0;
    if (period != 0)
      fewest = std::min<std::uint64_t>(fewest.value_or(UINT32_MAX), (*quota + period - 1) / period);
    if (group.empty()) return fewest;
  }
}

unsigned usable_cores() {
  // The files are read once. A static's guard is a lock, which a fork could leave held.
  static constinit std::atomic<unsigned> known_quota = 0;
  unsigned quota = known_quota;
  if (quota == 0) {
    quota = UINT32_MAX;
    const std::string groups = read_if_there("/proc/self/cgroup");
    // A line is "number:controllers:group". Only version 1 names controllers.
    for (const std::string_view line : split(groups, '\n')) {
      const size_t start = line.find(':') + 1;
      const size_t end = std::min(line.find(':', start), line.size() - 1);
      const std::string_view controllers = line.substr(start, end - start);
      if (!controllers.empty() && !contains(concat(',', controllers, ','), ",cpu,")) continue;
      const auto cores =
          cores_of_group(controllers.empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu",
                         std::string(line.substr(end + 1)));
      quota = std::clamp(cores.value_or(quota), 1U, quota);
    }
    known_quota = quota;
  }
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0
             ? std::min<unsigned>(CPU_COUNT(&cores), quota)
             : 1;
}

bool on_main_thread() { return syscall(SYS_gettid) == getpid(); }

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
