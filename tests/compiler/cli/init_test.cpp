// kernpack init.
#include "compiler/project.hpp"
#include "init/draft.hpp"

namespace {

using Init = Project;

TEST_F(Init, WritesAManifestThatBuildsAndWhoseHeaderCompiles) {
  write(
      "include/lib/params.hpp",
      "namespace lib { template <class T> struct Params { T scale; }; enum class Mode { a, b }; }");
  write("src/ops.cu", R"(#include <cuda_fp16.h>
#include <lib/params.hpp>
__constant__ float table[4];
namespace lib {
template <typename T, int BLOCK, Mode M = Mode::a>
static __global__ void scan(const T* __restrict__ in, T* out, Params<T> params) { out[BLOCK] = *in * params.scale; }
}
namespace {
__global__ void fill(float* to) { *to = table[1] * FACTOR; }
__global__ void fill(int2* to) { to->x = 1; }
}
extern "C" __global__ void plain(unsigned long long count, const char** names) { names[count] = nullptr; }
template <class F> __global__ void apply(F f) { f(); }
void host() {
  lib::scan<float, 128><<<1, 1>>>(nullptr, nullptr, {});
  lib::scan<float, 64><<<1, 1>>>(nullptr, nullptr, {});
  lib::scan<__half, 128, lib::Mode::b><<<1, 1>>>(nullptr, nullptr, {});
  fill<<<1, 1>>>(static_cast<float*>(nullptr));
  fill<<<1, 1>>>(static_cast<int2*>(nullptr));
  apply<<<1, 1>>>([] __device__ {});
})");
  const std::string command =
      "init src/ops.cu -I include -D FACTOR=3 --nvcc-flag=--extended-lambda -o out/ops.yaml";
  EXPECT_THAT(succeeds(command),
              AllOf(HasSubstr("4 kernels, 6 variants"), HasSubstr("has no name for")));
  const std::string manifest = read("out/ops.yaml");
  for (const char* part : {"BLOCK: [64, 128]", "entry: lib::scan<$T, $BLOCK, $M>", "globals: table",
                           "only:", "void($T const* in, $T* out, lib::Params<$T> params)",
                           "void(unsigned long long count, char const** names)"})
    EXPECT_THAT(manifest, HasSubstr(part));
  EXPECT_THAT(fails(command), HasSubstr("is there already"));
  EXPECT_EQ(read("out/ops.yaml"), manifest);

  EXPECT_THAT(succeeds("build out/ops.yaml -o p.kernpack --forms lto --header kernels.hpp"),
              lacks("warning"));
  EXPECT_THAT(ptx_of("scan type=f16 BLOCK=128"), HasSubstr("mul.f16"));
  write("user.cpp",
        "#include \"kernels.hpp\"\nvoid use() { ops::scan<float>({.BLOCK = 64}).launch({}, "
        "nullptr, nullptr, {}); }");
  output_of(compile_user(KERNPACK_CXX, {"-Iinclude", "-I", KERNPACK_CUDA_INCLUDE}), true);
}

TEST_F(Init, SaysWhyAFileGivesNothing) {
  write("unused.cu", "template <int> __global__ void k() {}");
  write("broken.cu", "\nnonsense;");
  EXPECT_THAT(fails("init unused.cu -o m.yaml"), HasSubstr("instantiates no kernel"));
  EXPECT_THAT(fails("init broken.cu -o m.yaml"), HasSubstr("broken.cu(2)"));
  EXPECT_FALSE(std::filesystem::exists(path("m.yaml")));
}

TEST(Draft, TellsEqualArgumentsApartByTheInstancesInWhichTheyDiffer) {
  using kernpack::compiler::KernelInstance;
  std::vector<KernelInstance> instances;
  for (const std::string in : {"float", "int"}) {
    for (const std::string out : {"float", "int"})
      instances.push_back(
          {"cast", true, {in, out}, {in + '*', out + '*', "int"}, {}, {"In", "Out"}});
  }
  const auto kernel = kernpack::compiler::draft_of(instances).kernels.at(0);
  EXPECT_EQ(kernel.signature, "void($In*, $Out*, int)");
  EXPECT_TRUE(kernel.only.empty());
}

}  // namespace
