// What a Package points to: its file, and every kernel and library made from it.
#pragma once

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

  PackageFile file_;
  LibraryCache libraries_;
  WordTable typed_;
  std::mutex mutex_;
  std::map<RequestKey, std::unique_ptr<Instance>, std::less<>> instances_;
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
