// The sizes and offsets of device code's types. They follow C's rules, since the listing spells out
// what C++ adds.
#pragma once

#include <optional>

#include "facts/device_type.hpp"

namespace kernpack::compiler {

struct Extent {
  std::uint64_t size = 0, alignment = 1;
};

struct Layout {
  Extent extent;
  /// One for each field.
  std::vector<std::uint64_t> offsets;
};

/// Also finds CUDA's vector types, such as float4, which nvcc does not list.
std::optional<Record> find_record(const std::string& name, const Records& records);

/// These give nothing if the rules do not settle it, as for bit-fields. `depth` counts the records
/// around it.
std::optional<Extent> extent_of(const DeviceType& type, const Records& records, int depth = 0);
std::optional<Layout> layout_of(const Record& record, const Records& records, int depth = 0);

}  // namespace kernpack::compiler
