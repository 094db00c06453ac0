// Shares the chunks of a package out among groups, and stores those.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "pack/result_cache.hpp"
#include "package/model.hpp"
#include "step/chunks.hpp"

namespace kernpack::compiler {

/// A chunk, and the first place where the package has it.
struct PlacedChunk {
  Chunk chunk;
  Architecture architecture;
  std::uint32_t unit = 0;
  /// Rises with the variants of the unit.
  std::uint32_t position = 0;
};

/// The positions of the chunks of each group, with those side by side that are most alike.
std::vector<std::vector<std::uint32_t>> group_chunks(const std::vector<PlacedChunk>& chunks,
                                                     std::vector<std::uint32_t> wanted);

/// A group's bytes as the package stores them: compressed, unless that gains nothing.
std::string stored_group(std::string bytes, bool is_data, ResultCache& cache);

/// Adds what is stored for `size` bytes to the end of a package's data.
detail::format::Group append_group(std::string& data, std::string_view stored, size_t size);

}  // namespace kernpack::compiler
