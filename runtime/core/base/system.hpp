// The runtime's calls to the operating system, but for those in imports.hpp. Failures throw
// ErrorCode::system.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kernpack/version.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

/// Empty if the variable is not set.
std::string environment(const char* name);

/// An open file. It keeps reading the same file if its path is given to another.
class File {
 public:
  explicit File(const std::string& path);
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&&) = delete;
  ~File();

  [[nodiscard]] std::uint64_t size() const;
  /// Gives fewer bytes if the file ends sooner.
  [[nodiscard]] std::string read(std::uint64_t offset, std::uint64_t size) const;

 private:
  friend class FileLock;
  friend std::string read_file(const std::string&, std::uint64_t);
  File(const std::string& path, int flags, unsigned mode);

  int descriptor_;
};

/// Reads to the end, or until there are more than `limit` bytes.
std::string read_file(const std::string& path, std::uint64_t limit = UINT64_MAX);

/// Writes beside `path` and renames, so that readers see all of the bytes or none.
void write_file(const std::string& path, std::string_view bytes, bool owner_only = false);

/// Excludes other processes until it is destroyed or its process dies. Never throws: without a
/// lock the worst outcome is work done twice.
class FileLock {
 public:
  FileLock(std::string path, std::chrono::seconds patience);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  std::string path_;
  std::optional<File> file_;
};

struct FileStatus {
  std::uint64_t size = 0;
  std::chrono::system_clock::time_point modified;
  bool folder = false;
  /// Nobody but this user and root can write it.
  bool trusted = false;
  /// Its permissions, with the sticky and the set-group bit.
  unsigned mode = 0;
  unsigned owner = 0;
};

std::optional<FileStatus> file_status(const std::string& path);
void make_folders(const std::string& path, bool owner_only);
/// Makes one folder with just these permissions, unless it is there.
void make_folder(const std::string& path, unsigned mode);
/// Sorted. Empty if the folder cannot be read.
std::vector<std::string> folder_entries(const std::string& path);
/// These two ignore failure.
void remove_file(const std::string& path);
void touch_file(const std::string& path);
/// A tally is a file whose size is a number, so that processes can add to it without a lock. This
/// gives the sum, or nothing if there is no such file that can be written.
std::optional<std::uint64_t> add_to_tally(const std::string& path, std::uint64_t amount);
/// Creates it with these permissions if need be. Ignores failure.
void set_tally(const std::string& path, std::uint64_t value, unsigned mode);
/// The file itself, or a folder on the way to it, in which anybody could put another. Empty if
/// there is none. An entry of a sticky folder is safe if it belongs to root, this user or `owner`.
std::string place_open_to_all(const std::string& path, unsigned owner);
/// What precedes the last slash.
std::string folder_of(std::string_view path);
/// What follows the last dot of the file's name, with the dot.
std::string_view ending_of(std::string_view path);

/// Libraries stay open for the life of the process. Throws ErrorCode::missing_library.
void* open_library(const std::string& path);
/// Null if there is none.
void* library_symbol(void* library, const char* name);
std::vector<std::string> loaded_libraries();
/// The folders that the dynamic loader searches, in its order, without its cache.
std::vector<std::string> loader_folders();
/// Where the loader's cache has a library of this name.
std::vector<std::string> loader_cache_paths(std::string_view name);
/// With every link resolved.
std::string real_path(const std::string& path);
/// The paths by which the program and the module that holds an address were started or loaded.
/// Unlike the real ones, they are those of a virtual environment that links to them.
std::string program_path_as_started();
std::string module_path_as_loaded(const void* address);
/// The real path of the running program, and of the program or library that holds an address.
std::string program_path();
std::string module_path(const void* address);

/// The cores that this process may run on, as far as its control groups give it the time.
unsigned usable_cores();
/// The quota of a control group and those above it, in cores. `root` is where they are mounted.
std::optional<unsigned> cores_of_group(const std::string& root, std::string group);
bool on_main_thread();
void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

}  // namespace kernpack::inline KERNPACK_ABI::detail
