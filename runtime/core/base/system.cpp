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
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <random>
#include <system_error>
#include <thread>

#include <kernpack/error.hpp>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

[[noreturn]] void fail(std::string_view action, std::string_view path) {
  const std::string reason = std::generic_category().message(errno);
  throw Error(ErrorCode::system, concat("cannot ", action, " '", path, "': ", reason));
}

std::string real_path(const char* path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path, nullptr), std::free);
  return real ? real.get() : path;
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
  const std::uint64_t end = this->size();
  std::string bytes(offset < end ? std::min(size, end - offset) : 0, '\0');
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
  const std::string written =
      in_place ? path : concat(path, '.', hexadecimal(std::random_device()()).substr(8), ".part");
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
                               (status.st_mode & (S_IWGRP | S_IWOTH)) == 0};
}

void make_folders(const std::string& path, bool owner_only) {
  if (path.empty() || file_status(path)) return;
  make_folders(folder_of(path), owner_only);
  if (mkdir(path.c_str(), owner_only ? 0700 : 0777) != 0 && errno != EEXIST) fail("create", path);
}

std::vector<std::string> folder_entries(const std::string& path) {
  std::vector<std::string> names;
  DIR* const folder = opendir(path.c_str());
  if (folder == nullptr) return names;
  while (const dirent* entry = readdir(folder)) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  closedir(folder);
  std::ranges::sort(names);
  return names;
}

void remove_file(const std::string& path) { unlink(path.c_str()); }

void touch_file(const std::string& path) { utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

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
  if (library == nullptr) throw Error(ErrorCode::missing_library, dlerror());
  return library;
}

void* library_symbol(void* library, const char* name) { return dlsym(library, name); }

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(info->dlpi_name);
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
  for (unsigned i = 0; i < sizes.dls_cnt; ++i) folders.emplace_back(paths[i].dls_name);
  return folders;
}

std::vector<std::string> loader_cache_paths(std::string_view name) {
  // The cache ends in a table of NUL-terminated paths, which is all that is needed of it.
  const std::string path = "/etc/ld.so.cache";
  const std::string cache = file_status(path) ? read_file(path) : "";
  const std::string wanted = concat('/', name, '\0');
  std::vector<std::string> paths;
  for (size_t at = cache.find(wanted); at != std::string::npos; at = cache.find(wanted, at + 1)) {
    paths.emplace_back(cache.c_str() + cache.rfind('\0', at) + 1);
  }
  return paths;
}

std::string program_path() { return real_path("/proc/self/exe"); }

std::string module_path(const void* address) {
  Dl_info info = {};
  link_map* module = nullptr;
  const bool found =
      dladdr1(address, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) != 0;
  return found && module->l_name[0] != '\0' ? real_path(module->l_name) : program_path();
}

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

bool on_main_thread() { return syscall(SYS_gettid) == getpid(); }

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
