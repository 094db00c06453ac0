// Format 2: what it records, how it grows, and what `strip` and `verify` make of it.
#include "compiler/project.hpp"
#include "pack/package_writer.hpp"

namespace {

using namespace kernpack;
using namespace kernpack::compiler;
using namespace kernpack::detail;

class Format : public Project {
 protected:
  Format() { write("k.cu", "template <int N> __global__ void k(int* p) { *p = N; }"); }

  /// Writes p.kernpack again with another index.
  void edit_index(const std::function<std::string(format::IndexT&)>& edit) const {
    const std::string bytes = read("p.kernpack");
    const PackageFile file(bytes, "p");
    format::IndexT index;
    file.index().UnPackTo(&index);
    write("p.kernpack", package_bytes(edit(index), bytes.substr(sizeof(PackageHeader) +
                                                                file.header().index_size)));
  }

  [[nodiscard]] std::string explained(const std::string& request) const {
    return succeeds("explain p.kernpack " + request + " --device 9.0");
  }

  const std::string two = "axes: {n: [1, 2]}\nkernels:\n  k: {sources: k.cu, entry: k<$n>, ";
};

TEST_F(Format, RecordsTheTypesAndNamesOfParameters) {
  write("k.cu", R"(#include <cuda_fp16.h>
namespace ns { struct Params { int x; }; }
template <class T> __global__ void k(const T* __restrict__ in, bool* mask, unsigned char, void* v,
                                     const __grid_constant__ ns::Params params, float (*f)(int)) {}
__device__ void b(double* out, const long count) {})");
  write("r.cu", "extern \"C\" __global__ void r(const float* x, short n) {}");
  nvcc("-rdc=true -ptx r.cu -o r.ptx");
  build(R"yaml(kernels:
  k: {sources: k.cu, entry: k<__half>}
  b: {sources: k.cu, body: b, signature: "void(double*, long int length)"}
  typed: {sources: r.ptx, entry: r, signature: "void(const float* x, short)"}
  plain: {sources: r.ptx, entry: r})yaml");
  EXPECT_THAT(
      explained("k"),
      HasSubstr("  const __half* in, bool* mask, uint8, void* v, ns::Params params, ?* f\n"));
  EXPECT_THAT(explained("b"), HasSubstr("  float64* out, int64 length\n"));
  EXPECT_THAT(explained("typed"), HasSubstr("  const float32* x, int16\n"));
  EXPECT_THAT(explained("plain"), HasSubstr("  8 bytes, 2 bytes\n"));
}

TEST_F(Format, AFeatureThatTheReaderLacksIsRefusedByName) {
  build(two + "}");
  edit_index([](format::IndexT& index) {
    index.required_features = {"teleport"};
    return serialise(index);
  });
  EXPECT_THAT(fails("list p.kernpack"), HasSubstr("needs the feature 'teleport'"));
}

TEST_F(Format, StripKeepsAFieldThatItDoesNotKnow) {
  static constexpr flatbuffers::voffset_t later_field = format::Index::VT_GROUPS + 20;
  build(two + "prelink: all}", "--forms lto --arch 75,80,90");
  edit_index([](format::IndexT& index) {
    flatbuffers::FlatBufferBuilder builder;
    const auto known = format::Index::Pack(builder, &index);
    const auto& table =
        *reinterpret_cast<const flatbuffers::Table*>(GetTemporaryPointer(builder, known));
    std::map<flatbuffers::voffset_t, flatbuffers::Offset<void>> fields;
    for (flatbuffers::voffset_t field = 4; field < later_field; field += 2) {
      const bool scalar =
          field == format::Index::VT_TOOLKIT || field == format::Index::VT_FINGERPRINT;
      const auto* const target = scalar ? nullptr : table.GetPointer<const std::uint8_t*>(field);
      if (target != nullptr)
        fields[field] = builder.GetSize() - (target - builder.GetCurrentBufferPointer());
    }
    fields[later_field] = builder.CreateString("tuned").o;
    const auto start = builder.StartTable();
    builder.AddElement<std::uint32_t>(format::Index::VT_TOOLKIT, index.toolkit, 0);
    for (const auto& [field, offset] : fields) builder.AddOffset(field, offset);
    builder.Finish(flatbuffers::Offset<void>(builder.EndTable(start)));
    return std::string(reinterpret_cast<const char*>(builder.GetBufferPointer()),
                       builder.GetSize());
  });
  const std::string whole = link("k n=2", "8.0");
  succeeds("strip p.kernpack --arch 80 -o p.kernpack");

  const PackageFile file(path("p.kernpack"));
  const auto& table = reinterpret_cast<const flatbuffers::Table&>(file.index());
  EXPECT_EQ(view(table.GetPointer<const flatbuffers::String*>(later_field)), "tuned");
  EXPECT_EQ(prelink_count(file.index()), 2U);
  EXPECT_THAT(architectures_of(file.index(), 0), testing::ElementsAre(Architecture{80}));
  set("KERNPACK_NO_LINK", "1");
  EXPECT_TRUE(link("k n=2", "8.0") == whole);
}

TEST_F(Format, StripAndVerifyFindDamageInAnOpenSlotsHeaders) {
  write("d.cuh", "__device__ int f();");
  write("k.cu", "__global__ void k(int* p) { *p = f(); }");
  build(
      "sources: d.cuh\nkernels: {k: {sources: k.cu, uses: f}}\n"
      "slots: {f: {function: f, signature: int(), open: true}}");
  const std::string sound = read("p.kernpack");
  const PackageFile file(sound, "p");
  const LoadedSection& slot = file.section(1, architectures_of(file.index(), 0)[0]);
  std::string bytes = sound;
  const format::Group& group = *at(file.index().groups(), at(slot.details().sources(), 0)->group());
  bytes.at(sizeof(PackageHeader) + file.header().index_size + group.offset()) ^= 1;
  write("p.kernpack", bytes);
  for (const char* command : {"verify p.kernpack", "strip p.kernpack --arch 90 -o s.kernpack"})
    EXPECT_THAT(fails(command), HasSubstr("wrong checksum for "));
}

TEST_F(Format, ARequestThatFallsToALowerArchitectureIsPrelinkedAndSurvivesStrip) {
  build(two + "cases: {when: {arch: 90}, exclude: {n: 2}}, prelink: all}",
        "--forms lto --arch 75,90");
  succeeds("strip p.kernpack --arch 90 -o p.kernpack");
  set("KERNPACK_NO_LINK", "1");
  EXPECT_THAT(explained("k n=1"), testing::ContainsRegex("sm_90 +prelinked +chosen"));
  EXPECT_THAT(explained("k n=2"), testing::ContainsRegex("sm_75 +prelinked +chosen"));
}

TEST_F(Format, AKernelOffersWhatItsSiblingsCaseDoes) {
  build(two +
            "module: m}\n  j: {sources: k.cu, entry: k<1$n>, module: m, exclude: {n: 2}, "
            "cases: {when: {arch: 90}, exclude: []}}",
        "--forms lto --arch 75,90");
  EXPECT_THAT(link("k n=2"), HasSubstr("_Z1kILi12E"));
  EXPECT_THAT(fails("explain p.kernpack k n=2 --device 8.0"), HasSubstr("does not offer n=2"));
  EXPECT_THAT(succeeds("check m.yaml --arch 75"), HasSubstr("1 of 2 combinations"));
}

TEST_F(Format, VerifyLinksEveryVariantOfASlotThatOnlyACaseUses) {
  write("d.cuh", "__device__ int f();\ntemplate <int M> __device__ int g() { return M; }");
  write("k.cu", "template <int N> __global__ void k(int* p) { if constexpr (N == 2) *p = f(); }");
  build(
      "sources: d.cuh\naxes: {n: [1, 2], m: [1, 2, 3]}\n"
      "kernels: {k: {sources: k.cu, entry: k<$n>, cases: {when: {n: 2}, uses: f}}}\n"
      "slots: {f: {function: f, signature: int(), impl: g<$m>}}");
  EXPECT_THAT(succeeds("verify p.kernpack --all"), HasSubstr(" 4 trial links passed"));
  EXPECT_THAT(succeeds("verify p.kernpack"), HasSubstr(" 2 trial links passed"));
}

}  // namespace
