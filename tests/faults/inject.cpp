// A library for LD_PRELOAD that makes one step of a run go wrong. A step is the start of a tool, or
// a call that kernpack makes on a file below FAULT_FOLDER.
//
//   FAULT_LOG   a file that gets a line for each step
//   FAULT_STEP  the number of the step that goes wrong, from 1
//   FAULT_KIND  full, stale, terminate or kill
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace {

namespace fs = std::filesystem;

std::string setting(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string program() { return program_invocation_short_name; }

/// Lines have one width, so that the log's length numbers the steps of all processes.
bool is_due(std::string step) {
  constexpr long width = 64;
  step.resize(width - 1, ' ');
  step += '\n';
  const int log = open(setting("FAULT_LOG").c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  const bool logged = syscall(SYS_write, log, step.data(), width) == width;
  const long number = lseek(log, 0, SEEK_CUR) / width;
  close(log);
  return logged && std::to_string(number) == setting("FAULT_STEP");
}

/// Gives false if the fault is no signal.
bool signal_kernpack() {
  const std::string kind = setting("FAULT_KIND");
  if (kind == "kill") kill(0, SIGKILL);
  return kind == "terminate" && kill(std::stoi(setting("FAULT_VICTIM")), SIGTERM) == 0;
}

bool fails(const std::string& call, const fs::path& path) {
  const bool stale = setting("FAULT_KIND") == "stale";
  if (program() != "kernpack" ||
      !fs::absolute(path).string().starts_with(setting("FAULT_FOLDER")) ||
      (!stale && (call == "pread" || call == "flock")) ||
      !is_due(call + ' ' + path.filename().string())) {
    return false;
  }
  if (signal_kernpack()) return false;
  errno = stale ? ESTALE : ENOSPC;
  return true;
}

bool fails(const std::string& call, int descriptor) {
  std::error_code closed;
  const fs::path path = fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor), closed);
  return path.is_absolute() && fails(call, path);
}

/// A tool writes through calls that cannot be replaced, so a limit on sizes fills its disk.
[[gnu::constructor]] void start() {
  if (program() == "kernpack") setenv("FAULT_VICTIM", std::to_string(getpid()).c_str(), 0);
  const std::string tools = " nvcc cc1plus cudafe++ cicc ptxas fatbinary kernpack-ir ";
  if (tools.find(' ' + program() + ' ') == std::string::npos || setting("FAULT_VICTIM").empty() ||
      !is_due("run " + program())) {
    return;
  }
  if (signal_kernpack()) sleep(600);
  const rlimit limit = {300, 300};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &limit);
}

}  // namespace

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

ssize_t write(int descriptor, const void* bytes, size_t size) {
  return fails("write", descriptor) ? -1 : REAL(write)(descriptor, bytes, size);
}

ssize_t pread(int descriptor, void* bytes, size_t size, off_t offset) {
  return fails("pread", descriptor) ? -1 : REAL(pread)(descriptor, bytes, size, offset);
}

int statvfs(const char* path, struct statvfs* status) noexcept {
  const int result = REAL(statvfs)(path, status);
  if (setting("FAULT_KIND") == "full") status->f_bavail = 0;
  return result;
}

int flock(int descriptor, int operation) noexcept {
  return fails("flock", descriptor) ? -1 : REAL(flock)(descriptor, operation);
}

int mkdir(const char* path, mode_t mode) noexcept {
  return fails("mkdir", path) ? -1 : REAL(mkdir)(path, mode);
}

int rename(const char* from, const char* to) noexcept {
  return fails("rename", to) ? -1 : REAL(rename)(from, to);
}
