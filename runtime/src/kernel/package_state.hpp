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
  static constexpr std::uint32_t call_bit = 1U << 31U;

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
  [[nodiscard]] const WordTable& typed() const { return typed_; }

  /// The one instance for a request without callers' code. It lives as long as the package.
  Instance& instance(const Request& request);
  /// The instance for a request with callers' code. The package keeps only the latest ones.
  std::shared_ptr<Instance> instance_with_code(Request request);
  /// The one for a generated header's request, which `typed` finds from then on. The key is the
  /// kernel's position, with `call_bit` for its call.
  Instance& add_typed(std::uint32_t key, std::span<const Word> words);

 private:
  using RequestKey = std::tuple<std::uint32_t, Values, std::optional<Form>, bool, std::uint32_t>;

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
  /// The least recently used comes first.
  std::vector<std::pair<Key, std::shared_ptr<Instance>>> recent_;
};

Kernel kernel_for(const std::shared_ptr<PackageState>& package, Request request,
                  const KernelOptions& options);

}  // namespace kernpack::inline KERNPACK_ABI::detail
