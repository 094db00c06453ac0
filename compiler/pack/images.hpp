// Every image of a package, for the commands that go through all of them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "package/package_file.hpp"

namespace kernpack::compiler {

struct StoredImage {
  detail::Image image;
  Architecture architecture;
  /// Null for a prelink.
  const detail::LoadedSection* section = nullptr;
  /// Its unit, or a prelink's part.
  std::uint32_t owner = 0;
  /// Among the section's images, or among the prelinks.
  std::uint32_t position = 0;
};

/// Those of the sections, and then the prelinks.
std::vector<StoredImage> images_of(const detail::PackageFile& file);

/// Keeps the groups that it has unpacked, while they are not too many.
class ImageReader {
 public:
  explicit ImageReader(const detail::PackageFile& file) : file_(file) {}

  std::string read(const StoredImage& stored);

 private:
  const detail::PackageFile& file_;
  std::map<std::uint32_t, std::string> groups_;
  size_t bytes_ = 0;
};

}  // namespace kernpack::compiler
