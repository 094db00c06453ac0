// What a Package points to: its file, and every kernel and library made from it.
#pragma once

#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>

#include "kernel/instance.hpp"
#include "kernel/word_table.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

class PackageState {
 public:
  template <class... Source>
  explicit PackageState(const Source&... source) : file_(source...) {}
  PackageState(const PackageState&) = delete;
  PackageState& operator=(const PackageState&) = delete;

  ~PackageState() {
    const auto ended = lease_->ended.get_future();
    lease_.reset();
    ended.wait();
  }

  /// The destructor waits until every copy of the result is gone.
  [[nodiscard]] std::shared_ptr<void> lease() const { return lease_; }

  [[nodiscard]] const PackageFile& file() const { return file_; }
  LibraryCache& libraries() { return libraries_; }
  WordTable& typed() { return typed_; }

  /// The one instance for a request without callers' code. It lives as long as the package.
  Instance& instance(const Request& request) {
    const std::scoped_lock lock(mutex_);
    const auto key = std::tie(request.kernel, request.given, request.form);
    if (const auto known = instances_.find(key); known != instances_.end()) return *known->second;
    check_request(file_.index(), request);
    return *instances_.emplace(key, std::make_unique<Instance>(*this, request)).first->second;
  }

 private:
  using RequestKey = std::tuple<std::uint32_t, Assignment, std::optional<Form>>;

  struct Lease {
    /// Breaking it is the signal.
    std::promise<void> ended;
  };

  std::shared_ptr<Lease> lease_ = std::make_shared<Lease>();
  PackageFile file_;
  LibraryCache libraries_;
  WordTable typed_;
  Mutex mutex_;
  std::map<RequestKey, std::unique_ptr<Instance>, std::less<>> instances_;
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
