// Turns fatal signals and stray exits into ordinary errors.
#include "errors.hpp"

#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <string_view>

namespace kernpack::ir {
namespace {

const Activity* innermost = nullptr;

void print(std::string_view text) {
  [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
}

void on_signal(int number) { Activity::fail(number == SIGABRT ? "it aborted" : "it crashed"); }

void on_exit() {
  if (innermost != nullptr) Activity::fail("it ended the process");
}

void install_handlers() {
  // A stack of its own lets the handler report a stack overflow too.
  static std::array<char, 1 << 16> memory;
  const stack_t stack{.ss_sp = memory.data(), .ss_size = memory.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_ONSTACK;
  for (const int number : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP}) {
    sigaction(number, &action, nullptr);
  }
  std::atexit(on_exit);
}

}  // namespace

Activity::Activity(const Error& error) : message_(error.what()), outer_(innermost) {
  if (outer_ == nullptr) install_handlers();
  innermost = this;
}

Activity::~Activity() { innermost = outer_; }

void Activity::fail(const char* cause) {
  print(innermost != nullptr ? std::string_view(innermost->message_) : "kernpack-ir: error");
  print(": ");
  print(cause);
  print("\n");
  _exit(1);
}

}  // namespace kernpack::ir
