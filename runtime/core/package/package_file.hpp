// Reads a package's container. Nothing is handed out before its checksum has been checked.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include <kernpack/architecture.hpp>

#include "base/background.hpp"
#include "base/system.hpp"
#include "code/source_files.hpp"
#include "code/targets.hpp"
#include "package/model.hpp"
#include "package/resolver.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

inline constexpr std::uint32_t format_version = 2;

/// Some open slot has several functions.
inline constexpr std::string_view slot_functions_feature = "slot-functions";
inline constexpr std::string_view specializations_feature = "specializations";
/// A larger index is not compressed: reading it where it lies is quicker than unpacking it.
inline constexpr size_t most_unpacked_index_bytes = 64U << 10U;
/// No group, image or section's details is larger, so a small file cannot ask for much memory.
inline constexpr size_t most_unpacked_bytes = 256U << 20U;

struct PackageHeader {
  std::array<char, 8> magic = {'K', 'E', 'R', 'N', 'P', 'A', 'C', 'K'};
  std::uint32_t version = format_version;
  /// Zero if the index is not compressed.
  std::uint32_t unpacked_index_size = 0;
  std::uint64_t file_size = 0;
  /// The index follows the header, and offsets in it count from its end.
  std::uint64_t index_size = 0;
  std::uint64_t index_checksum = 0;
  std::uint64_t padding = 0;
};

/// A unit built for one architecture.
struct LoadedSection {
  std::string_view unit;
  std::uint64_t offset = 0;
  std::uint64_t identity = 0;
  std::string bytes;

  [[nodiscard]] const format::Details& details() const {
    return *flatbuffers::GetRoot<format::Details>(bytes.data());
  }
};

/// Thread-safe. Failures throw ErrorCode::bad_package.
class PackageFile {
 public:
  explicit PackageFile(const std::string& path);
  /// The bytes must outlive this. `origin` names them in messages.
  PackageFile(std::string_view bytes, std::string origin);

  [[nodiscard]] const format::Index& index() const { return *index_; }
  [[nodiscard]] std::string_view index_bytes() const { return index_bytes_; }
  [[nodiscard]] std::string_view name() const { return view(index_->name()); }
  [[nodiscard]] CudaVersion toolkit() const { return CudaVersion::from_number(index_->toolkit()); }
  /// It reads bytes that its caller owns.
  [[nodiscard]] bool is_borrowed() const { return !file_; }
  [[nodiscard]] const PackageHeader& header() const { return header_; }

  /// The result lives as long as this does.
  [[nodiscard]] const LoadedSection& section(std::uint32_t unit, Architecture architecture) const;
  [[nodiscard]] std::string image(const LoadedSection& section, std::uint32_t position) const;
  /// What declares an open slot. Nothing if the package lacks it.
  [[nodiscard]] std::optional<SourceFiles> sources(const LoadedSection& section,
                                                   const format::Declaration& declaration) const;
  [[nodiscard]] std::string image(const Prelink& prelink) const;
  /// Unpacked. `what` names its use in messages.
  [[nodiscard]] std::string group(std::uint32_t position, std::string_view what) const;
  /// Bytes of the file as they are, unchecked. Fewer if it ends sooner.
  [[nodiscard]] std::string copy(std::uint64_t offset, std::uint64_t size) const;

 private:
  /// Checks and unpacks. `base` is a section's offset, or zero.
  [[nodiscard]] std::string read(const Block& block, std::uint64_t base,
                                 std::string_view what) const;
  [[nodiscard]] std::string read(const Image& image, std::uint64_t base,
                                 std::string_view what) const;
  void open_index(std::uint64_t size);
  void check_unpacked_size(std::uint64_t size) const;
  [[noreturn]] void refuse(std::string_view cause, std::string_view remedy) const;

  std::string origin_;
  std::optional<File> file_;
  std::string_view memory_;
  PackageHeader header_;
  std::string index_copy_;
  std::string_view index_bytes_;
  const format::Index* index_ = nullptr;
  mutable Mutex mutex_;
  /// By their offsets.
  mutable std::map<std::uint64_t, LoadedSection> sections_;
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
