#include "tools/companion.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "manifest/diagnostics.hpp"

namespace kernpack::compiler {
namespace {

/// Calls `step` with how many bytes are done, until all are. False if the other end is gone.
template <class Step>
bool transfer(size_t size, const Step& step) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = step(done);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) done += count;
  }
  return true;
}

}  // namespace

void Channel::send(std::string_view message) const {
  const std::uint64_t size = message.size();
  const std::string bytes =
      std::string(reinterpret_cast<const char*>(&size), sizeof size).append(message);
  transfer(bytes.size(), [&](size_t done) {
    return ::send(descriptor_, &bytes[done], bytes.size() - done, MSG_NOSIGNAL);
  });
}

bool Channel::wait(std::chrono::duration<double> limit) const {
  pollfd watched = {.fd = descriptor_, .events = POLLIN};
  const auto milliseconds = static_cast<int>(std::min(1e3 * limit.count() + 1, 2e9));
  int ready = -1;
  while (ready < 0) ready = poll(&watched, 1, milliseconds);
  return ready > 0;
}

std::optional<std::string> Channel::receive() const {
  const auto fill = [&](char* bytes, size_t size) {
    return transfer(size,
                    [&](size_t done) { return read(descriptor_, bytes + done, size - done); });
  };
  std::uint64_t size = 0;
  if (!fill(reinterpret_cast<char*>(&size), sizeof size)) return std::nullopt;
  std::string message(size, '\0');
  return fill(message.data(), size) ? std::optional(message) : std::nullopt;
}

Channel channel_to_parent() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  return Channel(STDIN_FILENO);
}

Companion::Companion(const Command& command) {
  std::array<int, 2> ends = {};
  const bool is_open = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
  if (is_open) child_ = start(command, STDERR_FILENO, ends[1]);
  const std::string problem = std::strerror(errno);
  if (is_open) close(ends[1]);
  descriptor_ = ends[0];
  if (child_ >= 0) return;
  if (is_open) close(descriptor_);
  throw Failure(
      detail::concat("kernpack: error: cannot run '", command.arguments[0], "': ", problem, '\n'));
}

Companion::~Companion() {
  if (child_ >= 0) {
    kill(child_, SIGKILL);
    wait_for(child_);
  }
  close(descriptor_);
}

int Companion::wait_for_end() {
  const int status = wait_for(std::exchange(child_, -1)).value_or(0);
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

}  // namespace kernpack::compiler
