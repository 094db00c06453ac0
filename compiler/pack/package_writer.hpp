// Writes the package file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "package/package_file.hpp"

namespace kernpack::compiler {

class PackageWriter {
 public:
  /// The index has its units, without sections, and no prelinks.
  explicit PackageWriter(kernpack_format::IndexT index) : index_(std::move(index)) {}

  /// The section's details run from `details_offset` to its end.
  void add_section(std::uint32_t unit, Architecture architecture, std::string_view section,
                   std::uint64_t details_offset);
  /// `prelink` says what it is; its own `image` is ignored.
  void add_prelink(const kernpack_format::Prelink& prelink, std::string_view fatbin);

  kernpack_format::IndexT& index() { return index_; }

  /// The file as it stands. More may be added afterwards.
  std::string bytes();

 private:
  kernpack_format::IndexT index_;
  std::string data_;
};

kernpack_format::Target target_of(Architecture architecture);

/// The bytes of an index, which `flatbuffers::GetRoot` reads.
std::string serialise(const kernpack_format::IndexT& index);

}  // namespace kernpack::compiler
