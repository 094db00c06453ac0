// The layouts that a package records, against those that nvcc computes.
#include "call/parameters.hpp"
#include "compiler/project.hpp"

namespace {

using namespace kernpack::detail;

using Layouts = Project;

TEST_F(Layouts, EachMemberIsWhereNvccPutsIt) {
  write("k.cu", R"(
    #include <cuda_bf16.h>
    #include <cuda/std/array>
    struct Empty {};
    struct First { double wide; char tail; };
    struct Private { private: int hidden; public: char tail2; };
    #pragma pack(push, 1)
    struct Packed { char a; long long b; };
    #pragma pack(pop)
    struct alignas(32) Far { char a; };
    enum class Small : char { one };
    enum Plain { minus = -1, next };
    template <class T, int N> struct Row { T items[N]; char end; };
    struct All : Empty, First, Private {
      char reused; Empty empty; Packed packed; Far far; Small small; Plain plain; float3 three;
      short4 four; __nv_bfloat162 pair; alignas(16) char lifted; Row<short, 3> rows[2];
      union { int whole; double real; };
      void (*function)(); cuda::std::array<long, 3> array; bool last;
    };
    __global__ void k(char before, All all) {}
  )");
  const std::vector<std::string> members = {"wide",
                                            "tail",
                                            "tail2",
                                            "reused",
                                            "packed.b",
                                            "far.a",
                                            "small",
                                            "plain",
                                            "three.z",
                                            "four.w",
                                            "pair",
                                            "lifted",
                                            "rows[1].items[2]",
                                            "rows[1].end",
                                            "real",
                                            "function",
                                            "array",
                                            "last"};
  std::string manifest = "kernels:\n  k:\n    sources: k.cu\n    constants:\n";
  for (size_t i = 0; i < members.size(); ++i)
    manifest += concat("      c", i, ": __builtin_offsetof(All, ", members[i], ")\n");
  build(manifest, "--forms lto --arch 80");

  const PackageFile file(path("p.kernpack"));
  const format::Details& details = file.section(0, {80}).details();
  const EntryView entry{&details, details.variants()->Get(0)->entries()->Get(0)};
  for (size_t i = 0; i < members.size(); ++i) {
    const auto operand = entry.find("all." + members[i]);
    ASSERT_TRUE(operand) << members[i];
    EXPECT_EQ(operand->offset, entry.constant(concat('c', i))->value()) << members[i];
  }
  EXPECT_FALSE(entry.find("all.rows[2].end"));
}

}  // namespace
