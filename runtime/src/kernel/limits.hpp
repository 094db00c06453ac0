// The limits that the driver puts on a launch until it is asked to lift them.
#pragma once

#include <span>
#include <string>

#include "kernel/instance.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

int attribute(const Binding& binding, CUfunction_attribute name);

/// The kernel in the calling thread's context.
CUfunction function_of(const Binding& binding);

/// A kernel gets more than 48 KB of dynamic shared memory only after asking.
void allow_shared_memory(const Instance& instance, const Binding& binding, size_t bytes,
                         Stream stream);

/// Allows more than 8 blocks in a cluster.
void allow_large_clusters(const Binding& binding);

/// Does that if the kernel's own `__cluster_dims__` needs it. A refused launch cannot be tried
/// again instead, since it ends a capture.
void allow_own_cluster(const Binding& binding);

/// `type` is the class of the empty value.
[[noreturn]] void refuse_empty(const char* type);

/// Throws if an integer stands for a floating-point number, or the reverse.
void require_kinds(const Instance& instance, const Expected& expected, const char* kinds);

/// Throws the error for arguments that are not as many or as large as the parameters.
[[noreturn]] void refuse_arguments(const Instance& instance, const Expected& expected,
                                   std::span<const size_t> sizes);

/// Throws the error for a launch that the driver refused, with its cause if that can be told.
[[noreturn]] void refuse_launch(const Instance& instance, const Binding& binding,
                                const LaunchConfig& config, CUresult result);

}  // namespace kernpack::inline KERNPACK_ABI::detail
