// Writes the package file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "link/prelinked.hpp"
#include "step/details_writer.hpp"

namespace kernpack::compiler {

class PackageWriter {
 public:
  /// The index has its units, without sections, and no prelinks.
  explicit PackageWriter(detail::format::IndexT index) : index_(std::move(index)) {}

  /// The section's details run from `details_offset` to its end.
  void add_section(std::uint32_t unit, Architecture architecture, std::string_view section,
                   std::uint64_t details_offset);
  /// `prelink` says what it is; its own `image` is ignored.
  void add_prelink(const detail::PrelinkIdentity& identity, detail::Prelink prelink,
                   std::string_view fatbin);

  detail::format::IndexT& index() { return index_; }

  /// The file as it stands. More may be added afterwards.
  std::string bytes();

 private:
  detail::format::IndexT index_;
  std::string data_;
};

/// The file of an index that has been serialised, and of the data that it describes.
std::string package_bytes(std::string index, std::string_view data,
                          std::uint32_t version = detail::format_version);

}  // namespace kernpack::compiler
