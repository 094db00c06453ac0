#include "pack/package_writer.hpp"
#include "base/text.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "base/hash.hpp"

namespace kernpack::compiler {

using namespace detail;

void PackageWriter::add_section(std::uint32_t unit, Architecture architecture,
                                std::string_view section, std::uint64_t details_offset) {
  const std::string_view details = section.substr(details_offset);
  format::SectionT& table = add_table(index_.units[unit]->sections);
  table.architecture = std::make_unique<format::Target>(target_of(architecture));
  table.offset = data_.size();
  table.details = std::make_unique<format::BlockT>(
      table_of({details_offset, details.size(), checksum(details)}));
  data_ += section;
}

void PackageWriter::add_prelink(const PrelinkIdentity& identity, Prelink prelink,
                                std::string_view fatbin) {
  prelink.image = {data_.size(), fatbin.size(), checksum(fatbin)};
  format::PrelinkT& table = add_table(index_.prelinks);
  for (const auto& [unit, position] : identity) table.places.emplace_back(unit, position);
  table.architecture = std::make_unique<format::Target>(target_of(prelink.architecture));
  table.target = std::make_unique<format::Target>(target_of(prelink.target));
  table.part = prelink.part;
  table.form = static_cast<std::uint8_t>(prelink.form);
  table.image = std::make_unique<format::BlockT>(table_of(prelink.image));
  data_ += fatbin;
}

std::string PackageWriter::bytes() {
  const auto place = [](const format::Cell& cell) {
    return std::pair(cell.unit(), cell.position());
  };
  std::ranges::stable_sort(index_.prelinks, [&](const auto& a, const auto& b) {
    return std::ranges::lexicographical_compare(a->places, b->places, {}, place, place);
  });
  return package_bytes(serialise(index_), data_);
}

std::string package_bytes(std::string index, std::string_view data, std::uint32_t version) {
  constexpr size_t alignment = 16;
  index.resize((index.size() + alignment - 1) / alignment * alignment);
  const PackageHeader header{.version = version,
                             .file_size = sizeof(PackageHeader) + index.size() + data.size(),
                             .index_size = index.size(),
                             .index_checksum = checksum(index)};
  return concat(bytes_of(header), index, data);
}

}  // namespace kernpack::compiler
