#include "package/package_file.hpp"

#include <kernpack/error.hpp>

#include <algorithm>

#include "base/bytes.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/trace.hpp"
#include "package/version1.hpp"
#include "zstd/decompress.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

constexpr const char* rebuild = "Rebuild or reinstall the package.";
constexpr const char* upgrade = "Use a newer kernpack, or rebuild the package with this one.";

/// What `Index.required_features` may name.
constexpr std::array known_features = {slot_functions_feature, specializations_feature};

template <class Table>
bool well_formed(std::string_view bytes) {
  constexpr unsigned max_depth = 16;
  constexpr unsigned max_tables = 1U << 26U;
  if (bytes.size() < sizeof(flatbuffers::uoffset_t) || bytes.size() >= INT32_MAX) return false;
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(),
                                 max_depth, max_tables);
  return verifier.VerifyBuffer<Table>(nullptr);
}

}  // namespace

void throw_inconsistent() {
  throw_error(ErrorCode::bad_package, "the package's tables contradict each other", rebuild);
}

PackageFile::PackageFile(const std::string& path) : origin_(path) {
  try {
    file_.emplace(path);
  } catch (const Error& error) {
    throw_error(ErrorCode::bad_package, error.cause());
  }
  open_index(file_->size());
}

PackageFile::PackageFile(std::string_view bytes, std::string origin)
    : origin_(std::move(origin)), memory_(bytes) {
  open_index(bytes.size());
}

void PackageFile::refuse(std::string_view cause, std::string_view remedy) const {
  throw_error(ErrorCode::bad_package, concat("'", origin_, "' ", cause), remedy);
}

void PackageFile::check_unpacked_size(std::uint64_t size) const {
  if (size > most_unpacked_bytes) refuse("is damaged: it asks for more than 256 MiB", rebuild);
}

std::string PackageFile::copy(std::uint64_t offset, std::uint64_t size) const {
  if (file_) return file_->read(offset, size);
  return offset < memory_.size() ? std::string(memory_.substr(offset, size)) : "";
}

void PackageFile::open_index(std::uint64_t size) {
  const TraceRange range("open package");
  const std::string start = copy(0, sizeof header_);
  if (!start.starts_with(bytes_of(header_.magic))) refuse("is no kernpack package", "");
  if (start.size() < sizeof header_) refuse("is cut short", rebuild);
  header_ = read_at<PackageHeader>(start, 0);
  if (header_.version > format_version) {
    refuse(concat("has format version ", header_.version,
                  ", and this kernpack reads up to version ", format_version),
           upgrade);
  }
  if (size < header_.file_size) {
    refuse(concat("is cut short: it has ", size, " of ", header_.file_size, " bytes"), rebuild);
  }
  if (header_.version == 0 || header_.index_size > size - sizeof header_ ||
      (header_.version > 1 && header_.unpacked_index_size > most_unpacked_index_bytes)) {
    refuse("has a damaged header", rebuild);
  }
  std::string_view index;
  if (file_ || reinterpret_cast<std::uintptr_t>(memory_.data()) % alignof(std::uint64_t) != 0) {
    index = index_copy_ = copy(sizeof header_, header_.index_size);
  } else {
    index = memory_.substr(sizeof header_, header_.index_size);
  }
  bool sound = checksum(index) == header_.index_checksum;
  if (sound && header_.version > 1 && header_.unpacked_index_size != 0) {
    std::string unpacked(header_.unpacked_index_size, '\0');
    sound = decompress(index, unpacked);
    index = index_copy_ = std::move(unpacked);
  }
  if (!sound || !well_formed<format::Index>(index)) refuse("has a damaged index", rebuild);
  index_bytes_ = index;
  index_ = flatbuffers::GetRoot<format::Index>(index.data());
  for (const flatbuffers::String* feature : items(index_->required_features())) {
    if (std::ranges::count(known_features, view(feature)) == 0)
      refuse(concat("needs the feature '", view(feature), "', which this kernpack lacks"), upgrade);
  }
}

std::string PackageFile::read(const Block& block, std::uint64_t base, std::string_view what) const {
  std::string bytes = copy(sizeof header_ + header_.index_size + base + block.offset, block.size);
  if (bytes.size() != block.size || checksum(bytes) != block.checksum) {
    refuse(concat("is damaged, or was overwritten while open: wrong checksum for ", what), rebuild);
  }
  if (block.unpacked_size == 0) return bytes;
  check_unpacked_size(block.unpacked_size);
  std::string unpacked(block.unpacked_size, '\0');
  if (!decompress(bytes, unpacked)) refuse(concat("is damaged: cannot unpack ", what), rebuild);
  return unpacked;
}

std::string PackageFile::group(std::uint32_t position, std::string_view what) const {
  return read(block_of(*at(index_->groups(), position)), 0, what);
}

std::string PackageFile::read(const Image& image, std::uint64_t base, std::string_view what) const {
  if (image.runs == nullptr) return read(image.block, base, what);
  std::uint64_t size = 0;
  for (const format::Run* run : *image.runs) size += run->size();
  check_unpacked_size(size);
  std::string bytes;
  bytes.reserve(size);
  // Runs of code and of data take turns, so a group may come up many times.
  std::map<std::uint32_t, std::string> groups;
  std::uint64_t held = 0;
  for (const format::Run* run : *image.runs) {
    std::string& unpacked = groups[run->group()];
    if (unpacked.empty()) {
      unpacked = group(run->group(), what);
      held += unpacked.size();
    }
    bytes += run_in(unpacked, *run);
    if (held < most_unpacked_bytes / 4) continue;
    groups.clear();
    held = 0;
  }
  return bytes;
}

const LoadedSection& PackageFile::section(std::uint32_t unit, Architecture architecture) const {
  const format::Unit& entry = *at(index_->units(), unit);
  for (const Section& section : sections_of(entry)) {
    if (section.architecture != architecture) continue;
    const std::scoped_lock lock(mutex_);
    const auto known = sections_.find(section.offset);
    if (known != sections_.end()) return known->second;
    const std::string what = concat("the details of unit ", view(entry.name()));
    LoadedSection loaded{view(entry.name()), section.offset, section.identity,
                         read(section.details, section.offset, what)};
    if (!well_formed<format::Details>(loaded.bytes)) throw_inconsistent();
    return sections_.emplace(section.offset, std::move(loaded)).first->second;
  }
  throw_inconsistent();
}

std::string PackageFile::image(const LoadedSection& section, std::uint32_t position) const {
  return read(image_at(section.details(), position), section.offset,
              concat("an image of unit ", section.unit));
}

std::string PackageFile::image(const Prelink& prelink) const {
  return read(prelink.image, 0, "a prelinked kernel");
}

std::optional<SourceFiles> PackageFile::sources(const LoadedSection& section,
                                                const format::Declaration& declaration) const {
  if (section.details().sources() == nullptr) return version1::sources_of(declaration);
  const std::string bytes = read(Image{.runs = section.details().sources()}, 0,
                                 concat("the declarations of unit ", section.unit));
  if (!well_formed<format::Sources>(bytes)) throw_inconsistent();
  const auto& stored = *flatbuffers::GetRoot<format::Sources>(bytes.data());
  SourceFiles files{.text = stored.text()->str(), .macros = std::string(view(stored.macros()))};
  for (const format::Header* header : items(stored.headers()))
    files.headers.emplace_back(header->name()->str(), header->text()->str());
  return files;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
