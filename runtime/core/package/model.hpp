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
  Block block;
  /// Its place in a group. A size of zero means all of the block.
  std::uint32_t start = 0, size = 0;
};

struct Section {
  Architecture architecture;
  std::uint64_t offset = 0;
  Block details;
};

struct Prelink {
  std::uint32_t part = 0;
  Architecture architecture, target;
  Form form = Form::lto;
  Block image;
};

Block block_of(const format::Block& stored);

std::vector<Section> sections_of(const format::Unit& unit);

std::uint32_t prelink_count(const format::Index& index);
Prelink prelink_at(const format::Index& index, std::uint32_t position);

std::uint32_t image_count(const format::Details& details);
Image image_at(const format::Details& details, std::uint32_t position);

/// Nothing if only the driver can tell. Version 1 has the sizes alone.
std::optional<std::vector<format::ParameterT>> parameters_of(const format::Entry& entry,
                                                             std::uint32_t version);

Prototype prototype_of(const format::Declaration& declaration);

}  // namespace kernpack::inline KERNPACK_ABI::detail
