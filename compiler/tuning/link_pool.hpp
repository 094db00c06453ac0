// Links candidates into a disk cache, ahead of the worker that is to run them.
#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "link/routes.hpp"

namespace kernpack::compiler {

/// It only saves time: whatever it has not linked, or has failed to, the worker links itself.
class LinkPool {
 public:
  /// Zero jobs mean one for each core.
  LinkPool(const detail::PackageFile& file, const Settings& settings, unsigned jobs);
  LinkPool(const LinkPool&) = delete;
  LinkPool& operator=(const LinkPool&) = delete;
  /// Waits only for the links that have begun.
  ~LinkPool();

  /// They begin in the order in which they are added.
  void add(detail::Request request);

 private:
  std::optional<detail::Request> take();
  void link(const detail::Request& request) const;

  const detail::PackageFile& file_;
  detail::Machine machine_;
  detail::Policy policy_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<detail::Request> waiting_;
  bool is_closing_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace kernpack::compiler
