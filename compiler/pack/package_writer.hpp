// Writes the package file.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "link/prelinked.hpp"
#include "pack/groups.hpp"
#include "pack/runs.hpp"
#include "step/details_writer.hpp"
#include "step/section.hpp"

namespace kernpack::compiler {

class PackageWriter {
 public:
  /// The index has its units, without sections, and no prelinks.
  explicit PackageWriter(detail::format::IndexT index) : index_(std::move(index)) {}

  void add_section(std::uint32_t unit, Architecture architecture, const BuiltUnit& built);
  /// Of `prelink`'s image only the form counts.
  void add_prelink(const detail::PrelinkIdentity& identity, const detail::Prelink& prelink,
                   std::string_view cubin);
  /// Leaves out the units from this one on, and the code that only they have.
  void drop_units_from(std::uint32_t unit);

  detail::format::IndexT& index() { return index_; }

  /// A file without prelinks or compression, which is quick to make and to read.
  std::string draft();
  /// The file to ship.
  std::string finish(unsigned jobs, ResultCache& cache);

 private:
  /// Its runs, and those of the prelinks, have a position in `chunks_` for a group.
  struct PendingSection {
    std::uint32_t unit;
    Architecture architecture;
    std::string details;
    std::uint64_t identity;
  };

  std::uint32_t add_chunk(PlacedChunk chunk);
  void write_sections(std::string& data, const RunMover& move, bool compressed);

  detail::format::IndexT index_;
  std::vector<PendingSection> sections_;
  std::vector<std::unique_ptr<detail::format::PrelinkT>> prelinks_;
  std::vector<PlacedChunk> chunks_;
  std::map<detail::Key, std::uint32_t> chunk_positions_;
};

/// An index, or a section's details, as a package stores them.
std::string compress_table(std::string_view table);

/// The file of an index that has been serialised, and of the data that it describes.
std::string package_bytes(std::string index, std::string_view data,
                          std::uint32_t version = detail::format_version);

}  // namespace kernpack::compiler
