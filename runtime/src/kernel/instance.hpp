// What a Kernel points to: one request, and its code on each device where it has been used.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "call/call_plan.hpp"
#include "kernel/library.hpp"
#include "kernel/per_device.hpp"
#include "kernel/recorder.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// What the arguments of a launch or a call are checked against.
struct Expected {
  std::vector<size_t> sizes;
  /// One `number_kind` for each.
  std::string kinds;
  /// Some may be empty.
  std::vector<std::string_view> names;

  void add(size_t size, format::ValueKind kind, std::string_view name);
};

/// A request's code on one device.
struct Binding {
  CUdevice device = 0;
  CUkernel kernel = nullptr;
  Expected expected;
  bool check_after_launch = false;
  Recipe recipe;
  std::shared_ptr<Library> library;
  /// Of a Triton kernel. Each specialization has a binding of its own, which is all that is
  /// launched.
  Formulas requirements;
  std::vector<Specialization> specializations;
  std::vector<Binding> specialized;
  CUmemoryPool scratch_pool = nullptr;
  std::unique_ptr<Binding> next;
  /// The dynamic shared memory that the kernel is known to be allowed, and whether it is known to
  /// be allowed more than eight blocks in a cluster.
  mutable std::atomic<size_t> shared_memory_allowed = 0;
  mutable std::atomic<bool> large_clusters_allowed = false;
  mutable std::atomic<bool> own_cluster_allowed = false;
};

/// A call's plan on one device.
struct CallBinding {
  /// A candidate's instance, which is made when it is first chosen.
  struct Chosen {
    std::atomic<Instance*> instance = nullptr;
    /// Set if it has callers' code, since the package may drop such a one.
    std::shared_ptr<Instance> kept;
  };

  CallBinding(const PackageFile& file, const Request& request, CUdevice ordinal);

  CUdevice device;
  CallPlan plan;
  Expected expected;
  mutable std::vector<Chosen> chosen;
  /// Null unless calls are being recorded.
  std::unique_ptr<CallRecorder> recorder;
  std::unique_ptr<CallBinding> next;
};

class Instance {
 public:
  /// The package outlives the instance. A stand-in links cubins.
  Instance(PackageState& package, Request request, bool is_stand_in = false);

  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] const PackageFile& file() const;
  [[nodiscard]] const format::Index& index() const { return file().index(); }
  [[nodiscard]] std::string_view name() const {
    return view(at(index().kernels(), request_.kernel)->name());
  }
  /// As "kernel 'scan' of package 'search'".
  [[nodiscard]] std::string description() const;

  /// Links and loads at the first call for a device. Later calls take no lock.
  const Binding& bind(CUdevice device) {
    const Binding* const known = find(device);
    return known != nullptr ? *known : load(device);
  }

  [[nodiscard]] const Binding* find(CUdevice device) const { return bindings_.find(device); }
  [[nodiscard]] bool is_bound() const { return !bindings_.empty(); }

  /// For a call's request. Nothing is linked.
  const CallBinding& bind_call(CUdevice device) {
    const CallBinding* const known = calls_.find(device);
    return known != nullptr ? *known : plan_call(device);
  }

  /// The instance of one of that call's candidates. It lives as long as this one.
  Instance& candidate(const CallBinding& call, size_t position) {
    Instance* const known = call.chosen[position].instance.load(std::memory_order_acquire);
    return known != nullptr ? *known : add_candidate(call, position);
  }

  /// For an instant start on the calling thread's device: a loaded instance that stands in for
  /// `full` while that links in the background, or else `full` itself.
  static std::shared_ptr<Instance> start_instantly(const std::shared_ptr<Instance>& full);

  /// What a background task holds in place of `instance`. A package's borrowed bytes may be freed
  /// once its last handle is gone, so there the task holds no handle, and the package waits for it.
  static std::shared_ptr<Instance> for_background(std::shared_ptr<Instance> instance);

  /// Loads nvJitLink if binding to the calling thread's device will need it. Nothing can hold back
  /// another thread's `exit` during that, so it is better done before a background link than in it.
  void load_linker() const;

 private:
  const Binding& load(CUdevice device);
  const CallBinding& plan_call(CUdevice device);
  Instance& add_candidate(const CallBinding& call, size_t position);
  [[nodiscard]] bool worth_a_stand_in(CUdevice device) const;

  PackageState& package_;
  Request request_;
  bool is_stand_in_;
  Mutex mutex_;
  PerDevice<Binding> bindings_;
  PerDevice<CallBinding> calls_;
  std::unique_ptr<Instance> stand_in_;
};

/// Binds the instance on a background thread, for the calling thread's device. `done` receives the
/// exception, or null.
void bind_in_background(const std::shared_ptr<Instance>& handle,
                        std::function<void(const std::exception_ptr&)> done);

}  // namespace kernpack::inline KERNPACK_ABI::detail
