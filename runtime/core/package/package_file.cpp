#include "package/package_file.hpp"

#include <kernpack/error.hpp>

#include "base/bytes.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

constexpr const char* rebuild = "Rebuild or reinstall the package.";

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
  throw Error(ErrorCode::bad_package, "the package's tables contradict each other", rebuild);
}

Architecture architecture_of(const format::Target& target) {
  if (target.kind() > 2) throw_inconsistent();
  return {target.number(), static_cast<Architecture::Kind>(target.kind())};
}

Form form_of(std::uint32_t number) {
  if (number > 2) throw_inconsistent();
  return static_cast<Form>(number);
}

PackageFile::PackageFile(const std::string& path) : origin_(path) {
  try {
    file_.emplace(path);
  } catch (const Error& error) {
    throw Error(ErrorCode::bad_package, error.cause());
  }
  open_index(file_->size());
}

PackageFile::PackageFile(std::string_view bytes, std::string origin)
    : origin_(std::move(origin)), memory_(bytes) {
  open_index(bytes.size());
}

void PackageFile::refuse(std::string_view cause, const std::string& remedy) const {
  throw Error(ErrorCode::bad_package, concat("'", origin_, "' ", cause), remedy);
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
           "Use a newer kernpack, or rebuild the package with this one.");
  }
  if (size < header_.file_size) {
    refuse(concat("is cut short: it has ", size, " of ", header_.file_size, " bytes"), rebuild);
  }
  if (header_.version == 0 || header_.index_size > size - sizeof header_) {
    refuse("has a damaged header", rebuild);
  }
  std::string_view index;
  if (file_ || reinterpret_cast<std::uintptr_t>(memory_.data()) % alignof(std::uint64_t) != 0) {
    index = index_copy_ = copy(sizeof header_, header_.index_size);
  } else {
    index = memory_.substr(sizeof header_, header_.index_size);
  }
  if (checksum(index) != header_.index_checksum || !well_formed<format::Index>(index)) {
    refuse("has a damaged index", rebuild);
  }
  index_ = flatbuffers::GetRoot<format::Index>(index.data());
}

std::string PackageFile::read(const format::Blob& blob, std::uint64_t base,
                              std::string_view what) const {
  std::string bytes = copy(sizeof header_ + header_.index_size + base + blob.offset(), blob.size());
  if (bytes.size() != blob.size() || checksum(bytes) != blob.checksum()) {
    refuse(concat("is damaged, or was overwritten while open: wrong checksum for ", what), rebuild);
  }
  return bytes;
}

const LoadedSection& PackageFile::section(std::uint32_t unit, Architecture architecture) const {
  const format::Unit& entry = *at(index_->units(), unit);
  for (const format::Section* section : *entry.sections()) {
    if (architecture_of(section->architecture()) != architecture) continue;
    const std::scoped_lock lock(mutex_);
    if (const auto known = sections_.find(section); known != sections_.end()) return known->second;
    const std::string what = concat("the details of unit ", view(entry.name()));
    LoadedSection loaded{view(entry.name()), section->offset(),
                         read(section->details(), section->offset(), what)};
    if (!well_formed<format::Details>(loaded.bytes)) throw_inconsistent();
    return sections_.emplace(section, std::move(loaded)).first->second;
  }
  throw_inconsistent();
}

std::string PackageFile::image(const LoadedSection& section, std::uint32_t position) const {
  return read(at(section.details().images(), position)->blob(), section.offset,
              concat("an image of unit ", section.unit));
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
