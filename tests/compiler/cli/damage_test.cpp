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

class StoredDamage : public Damage, public testing::WithParamInterface<const char*> {
 protected:
  StoredDamage() {
    bytes = read_file(concat(KERNPACK_SOURCE "/tests/compatibility/", GetParam(), ".kernpack"));
  }
};

INSTANTIATE_TEST_SUITE_P(, StoredDamage,
                         testing::Values("version1", "version2", "release2/everything"),
                         [](const auto& each) {
                           return std::filesystem::path(each.param).filename().string();
                         });

TEST_P(StoredDamage, EveryTruncationIsRefused) {
  for (size_t size = 0; size < bytes.size(); ++size) {
    ASSERT_FALSE(contents(bytes.substr(0, size))) << size;
  }
}

TEST_P(StoredDamage, EveryFlippedBitIsRefusedOrIsPadding) {
  const std::string whole = contents(bytes).value();
  const PackageHeader header = PackageFile(bytes, "test").header();
  const bool is_compressed = header.version > 1;
  const size_t data_start = sizeof header + header.index_size;
  const bool all_bits = !environment("KERNPACK_TEST_ALL_BITS").empty();
  size_t refused = 0, passed_over = 0;
  for (size_t bit = 0; bit < bytes.size() * 8; ++bit) {
    // Unpacking is slow, so of each byte after the index one bit is flipped, unless all are asked
    // for.
    if (is_compressed && bit / 8 > data_start && bit % 8 != bit / 8 % 8 && !all_bits) {
      ++passed_over;
      continue;
    }
    std::string damaged = bytes;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
    const auto result = contents(damaged);
    ASSERT_TRUE(!result || *result == whole) << bit;
    refused += result ? 0 : 1;
  }
  // Format 2 has no padding but in its header.
  EXPECT_GE(refused + passed_over,
            (is_compressed ? bytes.size() - sizeof(PackageHeader) : whole.size()) * 8);
}

TEST_F(Damage, NoGroupOrImageMayAskForMoreThanTheLimit) {
  bytes = read_file(KERNPACK_SOURCE "/tests/compatibility/version2.kernpack");
  const auto first_prelink_after = [&](const std::function<void(format::IndexT&)>& edit) {
    const PackageFile sound(bytes, "test");
    format::IndexT index;
    sound.index().UnPackTo(&index);
    edit(index);
    const std::string edited = package_bytes(
        serialise(index), bytes.substr(sizeof(PackageHeader) + sound.header().index_size));
    const PackageFile file(edited, "test");
    return file.image(prelink_at(file.index(), 0));
  };
  const auto is_too_large = fails_with(ErrorCode::bad_package, "more than 256 MiB");
  EXPECT_THAT(first_prelink_after([](format::IndexT&) {}), HasSubstr("ELF"));
  for (const std::uint32_t size : {(256U << 20U) + 1, UINT32_MAX}) {
    const auto enlarge = [&](format::IndexT& index) {
      for (format::Group& group : index.groups) group.mutate_unpacked_size(size);
    };
    EXPECT_THAT([&] { first_prelink_after(enlarge); }, is_too_large);
  }
  const auto repeat = [](format::IndexT& index) {
    auto& runs = index.prelinks[0]->runs;
    runs.resize(most_unpacked_bytes / runs[0].size() + 10, format::Run(runs[0]));
  };
  EXPECT_THAT([&] { first_prelink_after(repeat); }, is_too_large);
}

TEST_F(Damage, TheBuildRefusesAnImageThatTheRuntimeWould) {
  write("k.cu",
        "__device__ int table[65 << 20] = {1};\n__global__ void k(int* i) { *i = table[*i]++; }");
  EXPECT_THAT(build_error("kernels: {k: {sources: k.cu}}", "--forms native --arch 90-real"),
              HasSubstr("a package holds at most 256 MiB"));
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
