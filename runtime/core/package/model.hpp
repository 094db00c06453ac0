// What the format's versions store differently, as the rest of kernpack sees it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "code/prototype.hpp"
#include "package/tables.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// A run of the file's bytes.
struct Block {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;
  /// Zero if they are not compressed.
  std::uint32_t unpacked_size = 0;
};

struct Image {
  Form form = Form::lto;
  /// Version 1 has a block, and later ones have runs.
  Block block = {};
  const Runs* runs = nullptr;
};

struct Section {
  Architecture architecture;
  /// Where it begins. The offset of its details counts from here.
  std::uint64_t offset = 0;
  Block details;
  /// The same for two sections only if they hold the same.
  std::uint64_t identity = 0;
};

struct Prelink {
  std::uint32_t part = 0;
  Architecture architecture, target;
  Image image;
};

Block block_of(const format::Block& stored);
inline Block block_of(const format::Group& stored) {
  return {stored.offset(), stored.size(), stored.checksum(), stored.unpacked_size()};
}

/// `group` is the run's, unpacked.
inline std::string_view run_in(std::string_view group, const format::Run& run) {
  if (std::uint64_t{run.start()} + run.size() > group.size()) throw_inconsistent();
  return group.substr(run.start(), run.size());
}

std::vector<Section> sections_of(const format::Unit& unit);

std::uint32_t prelink_count(const format::Index& index);
Prelink prelink_at(const format::Index& index, std::uint32_t position);

std::uint32_t image_count(const format::Details& details);
Image image_at(const format::Details& details, std::uint32_t position);

/// Nothing if only the driver can tell. Version 1 has no `parameters`, but it has their sizes.
std::optional<std::vector<std::uint32_t>> parameter_sizes_of(const format::Entry& entry,
                                                             std::uint32_t version);

Prototype prototype_of(const format::Declaration& declaration);

}  // namespace kernpack::inline KERNPACK_ABI::detail
