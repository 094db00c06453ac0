// Failures, each reported as `source: error: message`, including those that end the process.
#pragma once

#include <stdexcept>
#include <string>

namespace kernpack::ir {

class Error : public std::runtime_error {
 public:
  Error(const std::string& source, const std::string& message)
      : std::runtime_error(source + ": error: " + message) {}
};

// libNVVM and LLVM answer some inputs by crashing, aborting or calling exit. While an Activity
// lives, any of those prints its error and ends the process with status 1. Activities nest.
class Activity {
 public:
  explicit Activity(const Error& error);
  ~Activity();
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;

  // Prints the innermost activity's error with `cause` and exits. Safe in a signal handler.
  [[noreturn]] static void fail(const char* cause);

 private:
  std::string message_;
  const Activity* outer_;
};

}  // namespace kernpack::ir
