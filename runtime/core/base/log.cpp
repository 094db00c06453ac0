#include "base/log.hpp"

#include <cstdio>
#include <mutex>
#include <set>

#include "base/background.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

struct LogState {
  std::function<void(LogLevel, std::string_view)> callback;
  std::set<std::string> warned;
  Counters counters;
};

constinit Mutex log_mutex;

/// Needs the lock. Never destroyed, since static destructors may log.
LogState& log_state() {
  static auto* const instance = new LogState;
  return *instance;
}

}  // namespace

void log(LogLevel level, const std::string& message) {
  std::unique_lock lock(log_mutex);
  const auto callback = log_state().callback;
  lock.unlock();
  if (callback) {
    callback(level, message);
  } else if (level <= log_setting()) {
    const char* const label = level == LogLevel::warning ? "warning: " : "";
    std::fputs(concat("kernpack: ", label, message, '\n').c_str(), stderr);
  }
}

void warn_once(const std::string& message) {
  constexpr size_t most_remembered = 1000;
  std::unique_lock lock(log_mutex);
  const bool first =
      log_state().warned.size() < most_remembered && log_state().warned.insert(message).second;
  lock.unlock();
  if (first) log(LogLevel::warning, message);
}

void count(std::uint64_t Counters::* counter, std::uint64_t amount) {
  const std::scoped_lock lock(log_mutex);
  log_state().counters.*counter += amount;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail

namespace kernpack::inline KERNPACK_ABI {

void set_log_callback(std::function<void(LogLevel, std::string_view)> callback) {
  const std::scoped_lock lock(detail::log_mutex);
  detail::log_state().callback = std::move(callback);
}

Counters counters() {
  const std::scoped_lock lock(detail::log_mutex);
  return detail::log_state().counters;
}

}  // namespace kernpack::inline KERNPACK_ABI
