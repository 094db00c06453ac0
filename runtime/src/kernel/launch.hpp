// The steps of a launch, which kernels and calls share.
#pragma once

#include <algorithm>
#include <span>

#include "kernel/limits.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

inline void check_arguments(const Instance& instance, const Expected& expected,
                            const ArgumentList& arguments) {
  const std::span sizes(arguments.sizes, arguments.count);
  if (!std::ranges::equal(sizes, expected.sizes)) refuse_arguments(instance, expected, sizes);
  if (arguments.kinds != nullptr && expected.kinds != arguments.kinds)
    require_kinds(instance, expected, arguments.kinds);
}

/// The arguments have been checked. The config's own stream does not count.
void launch_bound(const Instance& instance, const Binding& binding, Stream stream,
                  const LaunchConfig& config, Addresses arguments);

/// Waits for the stream, whose context is the calling thread's, and throws what the kernel raised.
void check_launches(const Instance& instance, const Binding& binding, Stream stream);

/// Links the chosen kernel if only that can tell which architecture serves the device.
inline Decision decide(Instance& instance, const CallBinding& call, Addresses arguments) {
  return call.plan.decide(arguments, [&](size_t candidate) {
    return instance.candidate(call, candidate).bind(call.device).recipe.architecture;
  });
}

/// The call on the calling thread's device. Throws unless the arguments fit it.
inline const CallBinding& checked_binding(Instance& instance, const ArgumentList& arguments) {
  const CallBinding& call = instance.bind_call(current_device());
  check_arguments(instance, call.expected, arguments);
  return call;
}

/// For both, the arguments have been checked. Their `count` may include sizes that no launch needs.
void launch_call(Instance& instance, const CallBinding& call, Stream stream, Addresses arguments,
                 size_t count);
CallChoice choice_of(const std::shared_ptr<Instance>& instance, const CallBinding& call,
                     Addresses arguments);

}  // namespace kernpack::inline KERNPACK_ABI::detail
