// Every way to cut or flip a small package, and packages that were written to mislead.
#include "compiler/project.hpp"
#include "pack/package_writer.hpp"
#include "package/package_file.hpp"

namespace {

using namespace kernpack;
using namespace kernpack::compiler;
using namespace kernpack::detail;

class Damage : public Project {
 protected:
  /// All that any request can read, or nothing if some of it is refused.
  static std::optional<std::string> contents(std::string_view package) {
    try {
      const PackageFile file(package, "test");
      std::string all(package.substr(sizeof(PackageHeader), file.header().index_size));
      for (std::uint32_t i = 0; i < prelink_count(file.index()); ++i)
        all += file.image(prelink_at(file.index(), i));
      for (std::uint32_t unit = 0; unit < file.index().units()->size(); ++unit) {
        for (const Section& each : sections_of(*file.index().units()->Get(unit))) {
          const LoadedSection& section = file.section(unit, each.architecture);
          all += section.bytes;
          for (std::uint32_t i = 0; i < image_count(section.details()); ++i)
            all += file.image(section, i);
        }
      }
      return all;
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::bad_package) << error.what();
      return std::nullopt;
    }
  }

  std::string bytes = read_file(KERNPACK_SOURCE "/tests/compatibility/version1.kernpack");
};

TEST_F(Damage, EveryTruncationIsRefused) {
  for (size_t size = 0; size < bytes.size(); ++size) {
    ASSERT_FALSE(contents(bytes.substr(0, size))) << size;
  }
}

TEST_F(Damage, EveryFlippedBitIsRefusedOrIsPadding) {
  const std::string whole = contents(bytes).value();
  size_t refused = 0;
  for (size_t bit = 0; bit < bytes.size() * 8; ++bit) {
    std::string damaged = bytes;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
    const auto result = contents(damaged);
    ASSERT_TRUE(!result || *result == whole) << bit;
    refused += result ? 0 : 1;
  }
  EXPECT_GE(refused, whole.size() * 8);
}

TEST_F(Damage, AFlippedBitInFormat2IsRefusedOrIsUnusedInTheHeader) {
  bytes = read_file(KERNPACK_SOURCE "/tests/compatibility/version2.kernpack");
  const std::string whole = contents(bytes).value();
  for (size_t at = 0; at < bytes.size(); at += at < sizeof(PackageHeader) ? 1 : 7) {
    std::string damaged = bytes;
    damaged[at] = static_cast<char>(damaged[at] ^ 1 << at % 8);
    const auto result = contents(damaged);
    ASSERT_TRUE(!result || (at < sizeof(PackageHeader) && *result == whole)) << at;
  }
}

TEST_F(Damage, ExtractStaysInItsFolderWhateverTheNames) {
  const PackageFile file(bytes, "test");
  format::IndexT index;
  file.index().UnPackTo(&index);
  index.units.at(0)->name = "../escaped";
  index.units.at(1)->name = path("absolute");
  index.parts.at(0)->name = std::string("../\0", 4) + std::string(300, 'x');
  write("p.kernpack",
        package_bytes(serialise(index),
                      bytes.substr(sizeof(PackageHeader) + file.header().index_size), 1));
  std::filesystem::create_directory(path("outer"));

  succeeds("extract p.kernpack -o outer/inner");
  EXPECT_THAT(folder_entries(folder), testing::ElementsAre("outer", "p.kernpack"));
  EXPECT_THAT(folder_entries(path("outer")), testing::ElementsAre("inner"));
  EXPECT_THAT(folder_entries(path("outer/inner")), testing::Contains(HasSubstr("escaped")));
}

}  // namespace
