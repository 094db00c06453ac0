#include "kernel/package_state.hpp"

#include "access.hpp"
#include "base/text.hpp"
#include "code/code_state.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

Request request_of(const format::Index& index, std::uint32_t kernel, std::span<const Word> words) {
  Request request{.kernel = kernel, .given = Values(index.axes()->size(), none)};
  for (size_t i = 0; i < words.size(); ++i) {
    const std::uint32_t position = at(at(index.kernels(), kernel)->axes(), i);
    const format::Axis& axis = *at(index.axes(), position);
    const Word word = words[i];
    if (word == no_word) continue;
    const bool is_position =
        axis.kind() == format::AxisKind::label && word >= 0 && word < axis.values()->size();
    request.given[position] = is_position ? word : find_value(axis, concat(word));
  }
  return request;
}

}  // namespace

Instance& PackageState::instance(const Request& request) {
  const std::scoped_lock lock(mutex_);
  const auto key =
      std::tie(request.kernel, request.given, request.form, request.is_call, request.skipped);
  if (const auto known = instances_.find(key); known != instances_.end()) return *known->second;
  check_request(file_, request);
  return *instances_.emplace(key, std::make_unique<Instance>(*this, request)).first->second;
}

std::shared_ptr<Instance> PackageState::instance_with_code(Request request) {
  constexpr size_t most_recent = 64;
  KeyBuilder builder;
  builder.add(request.kernel).add(request.is_call).add(request.form ? name_of(*request.form) : "");
  for (const std::uint32_t value : request.given) builder.add(value);
  for (const auto& [slot, code] : request.slots) builder.add(slot).add(code->key);
  const Key key = builder.key();
  // Unloading waits for the device, so it comes after the lock is gone.
  std::shared_ptr<Instance> evicted;
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Instance> instance;
  for (auto each = recent_.begin(); each != recent_.end(); ++each) {
    if (each->first != key) continue;
    instance = std::move(each->second);
    recent_.erase(each);
    break;
  }
  if (!instance) {
    check_request(file_, request);
    instance = std::make_shared<Instance>(*this, std::move(request));
  }
  if (recent_.size() == most_recent) {
    evicted = std::move(recent_[0].second);
    recent_.erase(recent_.begin());
  }
  return recent_.emplace_back(key, std::move(instance)).second;
}

Instance& PackageState::add_typed(std::uint32_t key, std::span<const Word> words) {
  Request request = request_of(file_.index(), key & ~call_bit, words);
  request.is_call = (key & call_bit) != 0;
  Instance& added = instance(request);
  typed_.insert(key, words, &added);
  return added;
}

Kernel kernel_for(const std::shared_ptr<PackageState>& package, Request request,
                  const KernelOptions& options) {
  request.form = options.form;
  for (const auto& [slot, code] : options.slots) request.slots.emplace(slot, Access::state(code));
  if (!request.slots.empty()) {
    // The instance must go before its package.
    const auto both = std::make_shared<std::pair<std::shared_ptr<void>, std::shared_ptr<Instance>>>(
        package, package->instance_with_code(std::move(request)));
    return Access::kernel({both, both->second.get()});
  }
  std::shared_ptr<Instance> instance(package, &package->instance(request));
  return Access::kernel(options.instant_start ? Instance::start_instantly(instance) : instance);
}

Kernel look_up(const Package& package, std::uint32_t kernel, const Word* words, std::size_t count,
               const KernelOptions& options) {
  const std::shared_ptr<PackageState>& state = Access::state(package);
  if (!options.slots.empty() || options.form) {
    return kernel_for(state, request_of(state->file().index(), kernel, {words, count}), options);
  }
  Kernel full = look_up(package, kernel, words, count);
  if (!options.instant_start) return full;
  return Access::kernel(Instance::start_instantly(Access::instance(full)));
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
