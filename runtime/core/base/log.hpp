// Writing the log, and counting events.
#pragma once

#include <cstdint>
#include <string>

#include <kernpack/diagnostics.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

void log(LogLevel level, const std::string& message);
/// A warning that is dropped if the same text was logged before.
void warn_once(const std::string& message);

void count(std::uint64_t Counters::* counter, std::uint64_t amount = 1);

}  // namespace kernpack::inline KERNPACK_ABI::detail
