// What a Call does once, or off the path of a launch.
#include <kernpack/typed.hpp>

#include "access.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "kernel/launch.hpp"
#include "kernel/package_state.hpp"

namespace kernpack::inline KERNPACK_ABI {

using namespace detail;

CallBinding::CallBinding(const PackageFile& file, const Request& request, CUdevice ordinal)
    : device(ordinal), plan(file, request, limits_of(ordinal)), chosen(plan.candidates.size()) {
  for (const format::Parameter* each : plan.entry.parameters())
    expected.add(each->size(), each->kind(), view(each->name()));
  for (size_t i = 0; i < plan.sizes_needed; ++i)
    expected.add(sizeof(std::int64_t), format::ValueKind::signed_integer, plan.sizes[i]);
  if (!request.slots.empty()) return;
  const Settings settings = current_settings();
  plan.use_tuning(model_of(ordinal), settings);
  if (is_recording(settings))
    recorder = std::make_unique<CallRecorder>(settings, plan, capability_of(ordinal));
}

const CallBinding& Instance::plan_call(CUdevice device) {
  return calls_.add(std::make_unique<CallBinding>(file(), request_, device), mutex_);
}

Instance& Instance::add_candidate(const CallBinding& call, size_t position) {
  const Request own = request_for(file(), request_, call.plan.candidates[position]);
  CallBinding::Chosen& chosen = call.chosen[position];
  const std::scoped_lock lock(mutex_);
  if (!own.slots.empty() && !chosen.kept) chosen.kept = std::make_shared<Instance>(package_, own);
  Instance& instance = chosen.kept ? *chosen.kept : package_.instance(own);
  chosen.instance.store(&instance, std::memory_order_release);
  return instance;
}

CallChoice Call::choice_for(const ArgumentList& arguments) const {
  if (!instance_) refuse_empty("Call");
  return choice_of(instance_, checked_binding(*instance_, arguments), arguments.addresses);
}

CallChoice detail::choice_of(const std::shared_ptr<Instance>& instance, const CallBinding& call,
                             Addresses arguments) {
  const auto [chosen, config] = decide(*instance, call, arguments);
  return {Access::kernel({instance, &instance->candidate(call, chosen)}), config,
          call.plan.reason(chosen, arguments)};
}

Call Package::call(std::string_view name, const std::vector<AxisValue>& values,
                   const KernelOptions& options) const {
  if (options.instant_start)
    throw_error(ErrorCode::invalid_argument, "a call has no instant start");
  const format::Index& index = state_->file().index();
  Request request = parse_request(index, find_kernel(index, name), values);
  request.is_call = true;
  return Access::call(Access::instance(kernel_for(state_, std::move(request), options)));
}

void detail::refuse_unfit(const char* call, const char* parameter, unsigned long long bits,
                          bool is_negative) {
  throw_error(ErrorCode::invalid_argument,
              concat("cannot call ", call, ": ", is_negative ? "-" : "", is_negative ? -bits : bits,
                     " does not fit the type of '", parameter, "'"));
}

}  // namespace kernpack::inline KERNPACK_ABI
