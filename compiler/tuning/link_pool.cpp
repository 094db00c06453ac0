#include "tuning/link_pool.hpp"

#include "pack/trial_link.hpp"

namespace kernpack::compiler {

using namespace detail;

LinkPool::LinkPool(const PackageFile& file, const Settings& settings, unsigned jobs)
    : file_(file),
      machine_(machine_of_device(file.toolkit(), 0, settings).with_linker()),
      policy_(Policy::of(settings, {})),
      threads_(jobs != 0 ? jobs : usable_cores()) {
  for (std::jthread& thread : threads_) {
    thread = std::jthread([this] {
      while (const auto request = take()) link(*request);
    });
  }
}

LinkPool::~LinkPool() {
  const std::scoped_lock lock(mutex_);
  is_closing_ = true;
  changed_.notify_all();
}

void LinkPool::add(Request request) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(request));
  changed_.notify_one();
}

std::optional<Request> LinkPool::take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return is_closing_ || !waiting_.empty(); });
  if (is_closing_) return std::nullopt;
  Request request = std::move(waiting_.front());
  waiting_.pop_front();
  return request;
}

void LinkPool::link(const Request& request) const try {
  Policy dry = policy_;
  dry.dry_run = true;
  // After such a link nvJitLink would make slower code of all the rest.
  if (!links_at_level_zero(link_request(file_, request, machine_, dry).first))
    link_request(file_, request, machine_, policy_);
} catch (const Error&) {
  // The worker comes to the same failure, and reports it.
  return;
}

}  // namespace kernpack::compiler
