#include "pack/package_writer.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "base/hash.hpp"
#include "step/section.hpp"

namespace kernpack::compiler {

using namespace detail;

format::Target target_of(Architecture architecture) {
  return {static_cast<std::uint16_t>(architecture.number),
          static_cast<std::uint16_t>(architecture.kind)};
}

std::string serialise(const format::IndexT& index) {
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(format::Index::Pack(builder, &index));
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

void PackageWriter::add_section(std::uint32_t unit, Architecture architecture,
                                std::string_view section, std::uint64_t details_offset) {
  align(data_);
  const std::string_view details = section.substr(details_offset);
  index_.units[unit]->sections.emplace_back(
      target_of(architecture), data_.size(),
      format::Blob(details_offset, details.size(), checksum(details)));
  data_ += section;
}

void PackageWriter::add_prelink(const format::Prelink& prelink, std::string_view fatbin) {
  align(data_);
  index_.prelinks.emplace_back(prelink.recipe_low(), prelink.recipe_high(),
                               format::Blob(data_.size(), fatbin.size(), checksum(fatbin)),
                               prelink.architecture(), prelink.target(), prelink.part(),
                               prelink.form());
  data_ += fatbin;
}

std::string PackageWriter::bytes() {
  std::ranges::stable_sort(index_.prelinks, {}, &format::Prelink::recipe_low);
  std::string index = serialise(index_);
  align(index);
  const PackageHeader header{.file_size = sizeof(PackageHeader) + index.size() + data_.size(),
                             .index_size = index.size(),
                             .index_checksum = checksum(index)};
  return concat(bytes_of(header), index, data_);
}

}  // namespace kernpack::compiler
