// Loads and launches the specializations of a Triton kernel.
#pragma once

#include "kernel/instance.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// The binding has its own library, which is that of its last specialization. Does nothing for a
/// kernel that has none.
void load_specializations(PackageState& package, Binding& binding, Capability device);

/// Takes the one that suits the arguments, and adds those that only its code has.
void launch_specialized(const Instance& instance, const Binding& binding, Stream stream,
                        LaunchConfig config, Addresses arguments);

}  // namespace kernpack::inline KERNPACK_ABI::detail
