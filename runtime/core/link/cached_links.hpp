// Which entry of the disk cache stands for a link.
#pragma once

#include <optional>
#include <string>

#include "link/caller_code.hpp"
#include "link/disk_cache.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// Covers what is linked, and how this release links it.
Key cache_key(const LinkContext& link);

/// The tools that would make the code. Nothing if one of them is missing.
std::optional<Maker> maker_of(const LinkContext& link);

/// What those tools have made, or if one is missing, what any have made that the driver can load.
std::optional<std::string> find_cached(const DiskCache& cache, const LinkContext& link);

}  // namespace kernpack::inline KERNPACK_ABI::detail
