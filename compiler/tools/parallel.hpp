// Shares work out among threads.
#pragma once

#include <cstddef>
#include <functional>

namespace kernpack::compiler {

/// Calls `task` with each number below `count`, on up to `jobs` threads (0: one for each core).
/// After an exception no task is begun, and that of the lowest number is thrown.
void for_each_in_parallel(size_t count, unsigned jobs, const std::function<void(size_t)>& task);

}  // namespace kernpack::compiler
