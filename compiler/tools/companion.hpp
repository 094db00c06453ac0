// A program that runs beside this one, and exchanges messages with it.
#pragma once

#include <chrono>

#include "tools/process.hpp"

namespace kernpack::compiler {

/// One end of a socket. Messages arrive whole.
class Channel {
 public:
  explicit Channel(int descriptor) : descriptor_(descriptor) {}

  /// If the other end is gone, the next `receive` tells.
  void send(std::string_view message) const;
  /// False if the time passes without a message, and without the other end hanging up.
  [[nodiscard]] bool wait(std::chrono::duration<double> limit) const;
  /// Nothing once the other end has hung up.
  [[nodiscard]] std::optional<std::string> receive() const;

 private:
  int descriptor_;
};

/// For the companion, which from now on ends when its parent does.
Channel channel_to_parent();

/// What it prints goes to standard error.
class Companion {
 public:
  /// Throws a Failure if the program cannot be started.
  explicit Companion(const Command& command);
  Companion(const Companion&) = delete;
  Companion& operator=(const Companion&) = delete;
  /// Kills it.
  ~Companion();

  [[nodiscard]] Channel channel() const { return Channel(descriptor_); }
  /// For one that has hung up: the signal that has ended it, or zero.
  int wait_for_end();

 private:
  int descriptor_ = -1;
  pid_t child_ = -1;
};

}  // namespace kernpack::compiler
