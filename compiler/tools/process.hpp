// Runs other programs, and leaves neither them nor their files behind when interrupted.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace kernpack::compiler {

struct Command {
  /// No shell sees these. The first is looked for on the PATH.
  std::vector<std::string> arguments;
  /// Where it runs. Empty means here.
  std::filesystem::path folder = {};
  /// Additions to the environment, as NAME=value.
  std::vector<std::string> environment = {};
  /// A file to receive its standard output, which is then no part of the outcome.
  std::filesystem::path output_file = {};
};

struct Outcome {
  bool succeeded = false;
  /// Its standard output and error, and the signal if one ended it.
  std::string output;
};

/// Throws a Failure if the program cannot be started.
Outcome run(const Command& command);

/// The two halves of that, for a program that runs meanwhile. `output` and `input` are descriptors.
/// Gives -1 and sets errno on failure.
pid_t start(const Command& command, int output, int input = -1);
/// Its status as `waitpid` gives it.
std::optional<int> wait_for(pid_t child);

/// Empty if the PATH has no such program.
std::filesystem::path find_program(const std::string& name);

/// From now on, SIGINT, SIGTERM and SIGHUP end every descendant and remove every ScratchFolder
/// before they end this process, unless they are ignored. Call it before any thread is started.
void clean_up_on_signals();

/// From now on, a crash does the same clean-up, and ends with a message and status 1. NVIDIA's
/// libraries crash on some damaged inputs, and nothing else can read those first.
void report_crashes();

/// While the result lives, that clean-up waits.
[[nodiscard]] std::unique_lock<std::mutex> hold_off_signals();

/// A new temporary folder, removed with its contents.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace kernpack::compiler
