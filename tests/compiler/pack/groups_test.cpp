// Siblings are compressed together, and what is identical is stored once.
#include <random>

#include "code/fatbin.hpp"
#include "compiler/beside_nvcc.hpp"
#include "pack/groups.hpp"
#include "pack/images.hpp"
#include "tools/toolkit.hpp"

namespace {

using namespace kernpack;
using namespace kernpack::compiler;
using namespace kernpack::detail;

class Groups : public BesideNvcc {
 protected:
  Groups() {
    write("k.cu", R"(template <int N> __global__ void k(float* p) {
#pragma unroll
  for (int i = 0; i < 40; ++i) p[i * 7 % 13] = p[i] / (p[i + 1] + N) + expf(p[2 * i]);
})");
  }

  [[nodiscard]] size_t size_of(const std::string& name) const { return read(name).size(); }

  const std::string eight =
      "axes: {n: [1, 2, 3, 4, 5, 6, 7, 8]}\nkernels:\n  k: {sources: k.cu, entry: k<$n>, ";
};

TEST_F(Groups, HoldThePtxOfSeveralVariantsUnitsAndArchitectures) {
  build(eight + "unit_size: 4}", "--forms ptx --arch 75,90");
  const PackageFile file(path("p.kernpack"));
  std::set<std::uint32_t> groups;
  for (const StoredImage& each : images_of(file))
    groups.insert(at(each.image.runs, each.image.runs->size() - 1)->group());
  EXPECT_EQ(groups.size(), 1U);
  EXPECT_THAT(file.image(file.section(0, {75}), 1),
              AllOf(HasSubstr("_Z1kILi2E"), lacks("_Z1kILi1E")));
  EXPECT_THAT(link("k n=2"), HasSubstr("_Z1kILi2E"));
}

TEST_F(Groups, MakeMachineCodeNoLargerThanNvccsCompressedFatbin) {
  write("all.cu",
        "#include \"k.cu\"\nvoid* every[] = {(void*)k<1>, (void*)k<2>, (void*)k<3>, (void*)k<4>,"
        "(void*)k<5>, (void*)k<6>, (void*)k<7>, (void*)k<8>};");
  nvcc(
      "-fatbin all.cu -o all.fatbin --compress-mode=size -Xfatbin=--compress-all "
      "-gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_86,code=sm_86");
  build(eight + "}", "--forms native --arch 80-real,86-real");
  EXPECT_LT(size_of("p.kernpack"), size_of("all.fatbin"));

  build(eight + "}", "--forms lto --arch 80");
  const size_t without_prelinks = size_of("p.kernpack");
  build(eight + "prelink: {arch: [80, 86]}}", "--forms lto --arch 80");
  EXPECT_LT(size_of("p.kernpack") - without_prelinks, size_of("all.fatbin"));
}

TEST_F(Groups, StoreATableOnceForEachForm) {
  constexpr size_t table_bytes = 64 << 10;
  std::seed_seq seed;
  std::mt19937 bits(seed);
  std::string numbers;
  for (size_t i = 0; i < table_bytes / 4; ++i) numbers += concat(bits(), ',');
  write("k.cu", concat("__device__ const unsigned table[] = {", numbers,
                       "};\n"
                       "template <int N> __global__ void k(int* p) { *p = table[*p] + N; }"));
  build(eight + "}", "--forms native --arch 80-real,90-real");
  EXPECT_LT(size_of("p.kernpack"), table_bytes * 5 / 4);
  EXPECT_EQ(cubin_sections(link("k n=3")).at(".nv.global.init").size(), table_bytes);
  build(eight + "}", "--forms ptx --arch 80,90");
  EXPECT_LT(size_of("p.kernpack"), table_bytes * 2);
}

TEST_F(Groups, StripKeepsOnlyTheRunsThatAreStillUsed) {
  build(eight + "}", "--forms native --arch 80-real,86-real,90");
  const std::string whole = link("k n=5", "8.6");
  succeeds("strip p.kernpack --arch 86 -o p.kernpack");
  EXPECT_TRUE(link("k n=5", "8.6") == whole);
  const size_t stripped = size_of("p.kernpack");
  build(eight + "}", "--forms native --arch 86-real");
  EXPECT_LT(stripped, size_of("p.kernpack") * 11 / 10);
}

TEST_F(Groups, ExtractWritesWhatFatbinaryWould) {
  build("kernels: {k: {sources: k.cu, entry: k<1>}}", "--forms native --arch 90a,100f,120");
  succeeds("extract p.kernpack -o images");
  const std::vector<std::string> names = folder_entries(path("images"));
  ASSERT_EQ(names.size(), 6U);
  for (const std::string& name : names) {
    const std::string fatbin = read("images/" + name);
    const FatbinEntry entry = read_fatbin(fatbin).at(0);
    EXPECT_THAT(name, HasSubstr(concat("-sm_", entry.architecture.name(), '-')));
    const bool is_ptx = entry.form == Form::ptx;
    const std::string file = is_ptx ? "code.ptx" : "code.cubin";
    write(file, is_ptx ? entry.code.substr(0, entry.code.find('\0')) : entry.code);
    const std::string tool = Toolkit(KERNPACK_NVCC, "").program("fatbinary");
    output_of(run({tool, "-64", "--compress=false", "--create=theirs.fatbin",
                   concat("--image3=kind=", is_ptx ? "ptx" : "elf",
                          ",sm=", entry.architecture.name(), ",file=", file)}),
              true);
    const std::string theirs = read("theirs.fatbin");
    // The sizes differ, since fatbinary takes the comments out of PTX.
    EXPECT_TRUE(is_ptx ? fatbin.substr(32, 32) == theirs.substr(32, 32) : fatbin == theirs) << name;
  }
}

/// The groups for cubins of one size: one for each variant and each of three architectures.
auto groups_of_cubins(std::uint32_t variants, size_t size, std::array<int, 3> architectures) {
  std::vector<PlacedChunk> chunks;
  std::vector<std::uint32_t> all;
  for (std::uint32_t i = 0; i < 3 * variants; ++i) {
    chunks.push_back(
        {{Chunk::Kind::machine_code, std::string(size, 'x')}, {architectures[i % 3]}, 0, i / 3});
    all.push_back(i);
  }
  return group_chunks(chunks, all);
}

TEST(Grouping, KeepsAVariantsArchitecturesTogether) {
  const auto groups = groups_of_cubins(16, 70'000, {80, 86, 89});
  EXPECT_EQ(groups.size(), 6U);
  for (const auto& group : groups) EXPECT_EQ(group.front() % 3, 0U);
}

TEST(Grouping, KeepsMachineCodeQuickToUnpackAndGenerationsApart) {
  const std::array architectures = {80, 86, 90};
  size_t count = 0;
  for (const auto& group : groups_of_cubins(100, 20'000, architectures)) {
    count += group.size();
    EXPECT_LE(group.size() * 20'000, 512U << 10U);
    std::set<int> numbers;
    for (const std::uint32_t each : group) numbers.insert(architectures[each % 3]);
    EXPECT_THAT(numbers, testing::AnyOf(std::set{80, 86}, std::set{90}));
  }
  EXPECT_EQ(count, 300U);
}

}  // namespace
