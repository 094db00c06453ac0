#include "pack/package_writer.hpp"

#include <algorithm>
#include <set>

#include "base/bytes.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "tools/compression.hpp"
#include "tools/parallel.hpp"

namespace kernpack::compiler {

using namespace detail;

std::uint32_t PackageWriter::add_chunk(PlacedChunk chunk) {
  const auto [known, added] = chunk_positions_.emplace(key_of(chunk.chunk.bytes), chunks_.size());
  if (added) chunks_.push_back(std::move(chunk));
  return known->second;
}

void PackageWriter::add_section(std::uint32_t unit, Architecture architecture,
                                const BuiltUnit& built) {
  std::vector<std::uint32_t> positions(built.chunks.size());
  // Chunks are counted by their kind, so that the architectures of a variant keep in step.
  std::map<Chunk::Kind, std::uint32_t> counts;
  for (size_t i = 0; i < positions.size(); ++i)
    positions[i] = add_chunk({built.chunks[i], architecture, unit, counts[built.chunks[i].kind]++});
  const auto in_package = [&](const format::Run& run) {
    return format::Run(positions[run.group()], 0, run.size());
  };
  sections_.push_back(
      {unit, architecture, with_runs_moved(built.details, in_package), built.identity});
}

void PackageWriter::add_prelink(const PrelinkIdentity& identity, const Prelink& prelink,
                                std::string_view cubin) {
  format::PrelinkT& table = add_table(prelinks_);
  for (const auto& [unit, position] : identity) table.places.emplace_back(unit, position);
  table.architecture = std::make_unique<format::Target>(target_of(prelink.architecture));
  table.target = std::make_unique<format::Target>(target_of(prelink.target));
  table.part = prelink.part;
  table.form = static_cast<std::uint8_t>(prelink.image.form);
  const auto [unit, position] = identity[0];
  for (Chunk& chunk : chunks_of(cubin)) {
    const size_t size = chunk.bytes.size();
    table.runs.emplace_back(add_chunk({std::move(chunk), prelink.target, unit, position}), 0, size);
  }
}

void PackageWriter::drop_units_from(std::uint32_t unit) {
  index_.units.resize(unit);
  std::erase_if(sections_, [&](const PendingSection& each) { return each.unit >= unit; });
}

void PackageWriter::write_sections(std::string& data, const RunMover& move, bool compressed) {
  for (const auto& unit : index_.units) unit->sections.clear();
  for (const PendingSection& section : sections_) {
    const std::string details = with_runs_moved(section.details, move);
    const std::string stored = compressed ? compress_table(details) : details;
    format::SectionT& table = add_table(index_.units[section.unit]->sections);
    table.architecture = std::make_unique<format::Target>(target_of(section.architecture));
    table.identity = section.identity;
    format::BlockT& block = *(table.details = std::make_unique<format::BlockT>());
    block.offset = data.size();
    block.size = stored.size();
    block.checksum = checksum(stored);
    block.compression = compressed ? format::Compression::zstd : format::Compression::none;
    block.unpacked_size = compressed ? details.size() : 0;
    data += stored;
  }
}

std::string PackageWriter::draft() {
  std::string data;
  index_.groups.clear();
  for (const PlacedChunk& each : chunks_)
    index_.groups.push_back(append_group(data, each.chunk.bytes, each.chunk.bytes.size()));
  write_sections(data, [](const format::Run& run) { return run; }, false);
  return package_bytes(serialise(index_), data);
}

std::string PackageWriter::finish(unsigned jobs, ResultCache& cache) {
  std::set<std::uint32_t> wanted;
  for (const PendingSection& section : sections_) {
    for (const Runs* runs : runs_in(section.details)) {
      for (const format::Run* run : *runs) wanted.insert(run->group());
    }
  }
  for (const auto& prelink : prelinks_) {
    for (const format::Run& run : prelink->runs) wanted.insert(run.group());
  }
  const auto groups = group_chunks(chunks_, {wanted.begin(), wanted.end()});
  std::vector<format::Run> places(chunks_.size());
  std::vector<std::string> stored(groups.size());
  for_each_in_parallel(groups.size(), jobs, [&](size_t group) {
    std::string bytes;
    for (const std::uint32_t number : groups[group]) {
      places[number] = format::Run(group, bytes.size(), chunks_[number].chunk.bytes.size());
      bytes += chunks_[number].chunk.bytes;
    }
    const bool is_data = chunks_[groups[group][0]].chunk.kind == Chunk::Kind::data;
    stored[group] = stored_group(std::move(bytes), is_data, cache);
  });
  std::string data;
  index_.groups.clear();
  for (size_t group = 0; group < groups.size(); ++group) {
    const format::Run& last = places[groups[group].back()];
    index_.groups.push_back(append_group(data, stored[group], last.start() + last.size()));
  }
  const auto place_of = [&](const format::Run& run) { return places[run.group()]; };
  write_sections(data, place_of, true);

  index_.prelinks = std::move(prelinks_);
  for (const auto& prelink : index_.prelinks)
    std::ranges::transform(prelink->runs, prelink->runs.begin(), place_of);
  const auto cell = [](const format::Cell& each) {
    return std::pair(each.unit(), each.position());
  };
  std::ranges::stable_sort(index_.prelinks, [&](const auto& a, const auto& b) {
    return std::ranges::lexicographical_compare(a->places, b->places, {}, cell, cell);
  });
  return package_bytes(serialise(index_), data);
}

std::string compress_table(std::string_view table) {
  constexpr int level = 9;
  return compress(table, level);
}

std::string package_bytes(std::string index, std::string_view data, std::uint32_t version) {
  PackageHeader header{.version = version};
  if (version > 1 && index.size() <= most_unpacked_index_bytes) {
    header.unpacked_index_size = index.size();
    index = compress_table(index);
  } else {
    constexpr size_t alignment = 16;
    index.resize((index.size() + alignment - 1) / alignment * alignment);
  }
  header.file_size = sizeof header + index.size() + data.size();
  header.index_size = index.size();
  header.index_checksum = checksum(index);
  return concat(bytes_of(header), index, data);
}

}  // namespace kernpack::compiler
