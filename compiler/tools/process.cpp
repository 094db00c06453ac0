#include "tools/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <mutex>
#include <set>
#include <thread>

#include "base/system.hpp"
#include "manifest/diagnostics.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

/// Held for good once a signal has come, so that nothing new is started.
std::mutex start_mutex;
std::set<fs::path> scratch_folders;
std::atomic<bool> crashed = false;

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(std::vector<std::string> settings) {
  const auto added = settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    const auto replaces = [&](const std::string& setting) { return setting.starts_with(name); };
    if (std::ranges::none_of(added, replaces)) settings.emplace_back(*entry);
  }
  return settings;
}

/// The children of a killed child become this process's own, so the loop reaches them all.
void kill_descendants() {
  do {
    for (const std::string& name : folder_entries("/proc")) {
      const auto process = parse_number<pid_t>(name);
      std::string status;
      if (process) std::getline(std::ifstream("/proc/" + name + "/stat"), status);
      const auto fields = split(std::string_view(status).substr(status.rfind(')') + 1), ' ');
      if (fields.size() > 1 && parse_number<pid_t>(fields[1]) == getpid()) kill(*process, SIGKILL);
    }
  } while (wait(nullptr) > 0);
}

/// Other threads may still be writing into the folders, and only an exec stops them. The process
/// then dies of the signal, since a caller's shell leaves its loop only for that.
[[noreturn]] void remove_folders_and_die(int signal) {
  const std::string end = crashed ? "exit 1" : concat("kill -", signal, " $$");
  std::vector<std::string> arguments = {"/bin/sh", "-c", R"(command -p rm -rf -- "$@"; )" + end,
                                        "kernpack"};
  arguments.insert(arguments.end(), scratch_folders.begin(), scratch_folders.end());
  execv(arguments[0].c_str(), pointers_to(arguments).data());
  _exit(128 + signal);
}

bool redirect(int from, int to) { return dup2(from, to) >= 0 && fcntl(to, F_SETFD, 0) == 0; }

/// Runs between vfork and exec, so it makes only system calls. It returns if one of them fails.
void become(const Command& command, int output, int input, char** arguments, char** settings) {
  if (!redirect(input < 0 ? open("/dev/null", O_RDONLY | O_CLOEXEC) : input, STDIN_FILENO) ||
      !redirect(output, STDOUT_FILENO) || !redirect(output, STDERR_FILENO)) {
    return;
  }
  constexpr int anew = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC;
  if (!command.output_file.empty()) {
    const int file = open(command.output_file.c_str(), anew, 0666);
    if (file < 0 || !redirect(file, STDOUT_FILENO)) return;
  }
  if (!command.folder.empty() && chdir(command.folder.c_str()) != 0) return;
  sigset_t no_signals;
  sigemptyset(&no_signals);
  sigprocmask(SIG_SETMASK, &no_signals, nullptr);
  execvpe(arguments[0], arguments, settings);
}

}  // namespace

// posix_spawn can change the directory only from glibc 2.29 on, and fork would wait for the links
// of other threads.
pid_t start(const Command& command, int output, int input) {
  auto arguments = command.arguments;
  auto settings = environment_with(command.environment);
  auto argument_pointers = pointers_to(arguments);
  auto setting_pointers = pointers_to(settings);
  const std::scoped_lock lock(start_mutex);
  volatile int failure = 0;
  // NOLINTBEGIN(bugprone-unsafe-functions)
  const pid_t child = vfork();
  if (child == 0) {
    become(command, output, input, argument_pointers.data(), setting_pointers.data());
    failure = errno;
    _exit(127);
  }
  // NOLINTEND(bugprone-unsafe-functions)
  if (failure == 0) return child;
  waitpid(child, nullptr, 0);
  errno = failure;
  return -1;
}

std::optional<int> wait_for(pid_t child) {
  siginfo_t ended = {};
  waitid(P_PID, child, &ended, WEXITED | WNOWAIT);
  // During clean-up after a signal this waits for the end, and reports no failure. The clean-up
  // must be the one to reap the child, since that tells it to look for the child's children.
  const std::scoped_lock lock(start_mutex);
  int status = 0;
  return waitpid(child, &status, 0) == child ? std::optional(status) : std::nullopt;
}

Outcome run(const Command& command) {
  std::array<int, 2> ends = {};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? start(command, ends[1]) : -1;
  const std::string problem = child < 0 ? std::strerror(errno) : "";
  Outcome outcome;
  if (ends[1] != 0) {
    close(ends[1]);
    std::array<char, 4096> buffer = {};
    for (ssize_t count = 1; count > 0 || (count < 0 && errno == EINTR);) {
      count = read(ends[0], buffer.data(), buffer.size());
      if (count > 0) outcome.output.append(buffer.data(), count);
    }
    close(ends[0]);
  }
  if (child < 0)
    throw Failure(
        concat("kernpack: error: cannot run '", command.arguments[0], "': ", problem, '\n'));
  const auto status = wait_for(child);
  outcome.succeeded = status == 0;
  if (status && WIFSIGNALED(*status)) {
    outcome.output += concat(command.arguments[0],
                             ": error: ended by a signal: ", strsignal(WTERMSIG(*status)), '\n');
  }
  return outcome;
}

fs::path find_program(const std::string& name) {
  const auto runs = [](const fs::path& path) {
    return access(path.c_str(), X_OK) == 0 && !fs::is_directory(path);
  };
  if (contains(name, "/")) return runs(name) ? fs::absolute(name) : fs::path();
  const std::string folders = environment("PATH");
  for (const std::string_view folder : split(folders, ':')) {
    const fs::path path = fs::path(folder) / name;
    if (runs(path)) return fs::absolute(path);
  }
  return {};
}

void clean_up_on_signals() {
  static sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // A blocked signal is delivered even if it is ignored, as under nohup.
    struct sigaction action = {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, number);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // A signal stays pending until its clean-up begins, so a run that ends first still dies of it.
  std::atexit([] {
    const std::scoped_lock lock(start_mutex);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  });
  std::thread([] {
    pollfd pending = {.fd = signalfd(-1, &signals, SFD_CLOEXEC), .events = POLLIN};
    while (poll(&pending, 1, -1) < 0 && errno == EINTR) continue;
    start_mutex.lock();
    int number = 0;
    sigwait(&signals, &number);
    kill_descendants();
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    remove_folders_and_die(number);
  }).detach();
}

void report_crashes() {
  static std::array<char, 1U << 16U> spare;
  const stack_t stack = {.ss_sp = spare.data(), .ss_size = spare.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = [](int) {
    constexpr std::string_view message =
        "kernpack: error: crashed, most likely in NVIDIA's linker on damaged LTO-IR or a damaged "
        "cubin or fatbin. Build those inputs again.\n";
    if (!crashed.exchange(true) && write(STDERR_FILENO, message.data(), message.size()) < 0)
      _exit(1);
    // The clean-up needs locks that this thread may hold, so it gets only a moment.
    kill(getpid(), SIGTERM);
    sleep(3);
    _exit(1);
  };
  for (const int number : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP})
    sigaction(number, &action, nullptr);
}

std::unique_lock<std::mutex> hold_off_signals() { return std::unique_lock(start_mutex); }

ScratchFolder::ScratchFolder() {
  std::string pattern = fs::absolute(fs::temp_directory_path() / "kernpack-XXXXXX");
  const std::scoped_lock lock(start_mutex);
  if (mkdtemp(pattern.data()) == nullptr) {
    throw Failure(
        concat("kernpack: error: cannot create '", pattern, "': ", std::strerror(errno), '\n'));
  }
  path_ = *scratch_folders.emplace(pattern).first;
}

ScratchFolder::~ScratchFolder() {
  const std::scoped_lock lock(start_mutex);
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  scratch_folders.erase(path_);
}

}  // namespace kernpack::compiler
