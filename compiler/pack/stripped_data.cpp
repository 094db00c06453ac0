#include "pack/stripped_data.hpp"

#include <map>

#include "pack/package_writer.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

std::string stored_bytes(const PackageFile& file, std::uint64_t offset, std::uint64_t size) {
  return file.copy(sizeof(PackageHeader) + file.header().index_size + offset, size);
}

/// Version 1 has each section and prelink in one stretch of the file, which reaches to the next.
std::string moved_stretches(const PackageFile& file, const Keeping& keeps, IndexEditor& editor) {
  const format::Index& index = file.index();
  std::map<std::uint64_t, std::function<void(std::uint64_t)>> movers = {
      {file.header().file_size - sizeof(PackageHeader) - file.header().index_size, {}}};
  for (std::uint32_t unit = 0; unit < index.units()->size(); ++unit) {
    const format::Unit& table = *index.units()->Get(unit);
    std::uint32_t position = 0;
    for (const Section& section : sections_of(table)) {
      auto* const copy = editor.copy_of(at(table.version1_sections(), position++));
      auto& mover = movers[section.offset];
      if (!keeps.section(unit, section)) continue;
      const LoadedSection& loaded = file.section(unit, section.architecture);
      for (std::uint32_t i = 0; i < image_count(loaded.details()); ++i)
        static_cast<void>(file.image(loaded, i));
      mover = [copy](std::uint64_t offset) { copy->mutate_offset(offset); };
    }
  }
  for (std::uint32_t i = 0; i < prelink_count(index); ++i) {
    const Prelink prelink = prelink_at(index, i);
    auto* const copy = editor.copy_of(&at(index.version1_prelinks(), i)->image());
    auto& mover = movers[prelink.image.block.offset];
    if (!keeps.prelink(prelink)) continue;
    static_cast<void>(file.image(prelink));
    mover = [copy](std::uint64_t offset) { copy->mutate_offset(offset); };
  }
  std::string data;
  for (auto each = movers.begin(); std::next(each) != movers.end(); ++each) {
    if (!each->second) continue;
    each->second(data.size());
    data += stored_bytes(file, each->first, std::next(each)->first - each->first);
  }
  return data;
}

/// Each group is stored again with the runs that are kept. It keeps its position, even if empty.
class Regrouper {
 public:
  Regrouper(const PackageFile& file, IndexEditor& editor)
      : file_(file), editor_(editor), starts_(items(file.index().groups()).size()) {}

  void keep(const Runs& runs) {
    for (const format::Run* run : runs) {
      at(file_.index().groups(), run->group());
      starts_[run->group()].try_emplace({run->start(), run->size()});
    }
  }

  void write_groups(std::string& data) {
    ResultCache nothing;
    for (std::uint32_t position = 0; position < starts_.size(); ++position) {
      const format::Group& group = *file_.index().groups()->Get(position);
      const std::string whole = starts_[position].empty() ? "" : file_.group(position, "its code");
      std::string bytes;
      for (auto& [run, start] : starts_[position]) {
        start = bytes.size();
        bytes += run_in(whole, {position, run.first, run.second});
      }
      const std::string stored = bytes == whole && !bytes.empty()
                                     ? stored_bytes(file_, group.offset(), group.size())
                                     : stored_group(bytes, false, nothing);
      *editor_.copy_of(&group) = append_group(data, stored, bytes.size());
    }
  }

  /// Follows `write_groups`.
  [[nodiscard]] RunMover mover() const {
    return [this](const format::Run& run) {
      return format::Run(run.group(), starts_[run.group()].at({run.start(), run.size()}),
                         run.size());
    };
  }

 private:
  const PackageFile& file_;
  IndexEditor& editor_;
  /// For each group: the new start of each run, by its old start and its size.
  std::vector<std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t>> starts_;
};

std::string regrouped(const PackageFile& file, const Keeping& keeps, IndexEditor& editor) {
  const format::Index& index = file.index();
  Regrouper groups(file, editor);
  std::vector<std::pair<const format::Block*, const std::string*>> sections;
  for (std::uint32_t unit = 0; unit < index.units()->size(); ++unit) {
    const format::Unit& table = *index.units()->Get(unit);
    std::uint32_t position = 0;
    for (const Section& section : sections_of(table)) {
      const format::Block* const block = at(table.sections(), position++)->details();
      if (!keeps.section(unit, section)) continue;
      const std::string& details = file.section(unit, section.architecture).bytes;
      for (const Runs* runs : runs_in(details)) groups.keep(*runs);
      sections.emplace_back(block, &details);
    }
  }
  std::vector<const Runs*> prelinks;
  for (std::uint32_t i = 0; i < items(index.prelinks()).size(); ++i) {
    const Prelink prelink = prelink_at(index, i);
    if (keeps.prelink(prelink)) groups.keep(*prelinks.emplace_back(prelink.image.runs));
  }

  std::string data;
  groups.write_groups(data);
  for (const Runs* runs : prelinks)
    move_runs(*runs, file.index_bytes(), editor.bytes(), groups.mover());
  for (const auto& [block, details] : sections) {
    std::string stored = with_runs_moved(*details, groups.mover());
    if (block->compression() == format::Compression::zstd) stored = compress_table(stored);
    format::Block& copy = *editor.copy_of(block);
    if (!copy.mutate_offset(data.size()) || !copy.mutate_size(stored.size()) ||
        !copy.mutate_checksum(checksum(stored)))
      throw_inconsistent();
    data += stored;
  }
  return data;
}

}  // namespace

std::string stripped_data(const PackageFile& file, const Keeping& keeps, IndexEditor& editor) {
  return (file.header().version == 1 ? moved_stretches : regrouped)(file, keeps, editor);
}

}  // namespace kernpack::compiler
