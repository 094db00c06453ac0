// Code that plain nvcc builds and links, in the shapes that projects have it.
#include "code/elf.hpp"
#include "compare/machine_code.hpp"
#include "compiler/project.hpp"

namespace {

using kernpack::detail::CubinSymbol;
using kernpack::detail::read_cubin;

class OrdinaryCode : public Project {
 protected:
  OrdinaryCode() {
    write("k.cu", "__device__ int gain(int);\n__global__ void k(int* p) { *p = gain(*p); }");
  }

  static bool has_kernel(const std::string& cubin, const char* symbol) {
    return read_cubin(cubin).defines(symbol, CubinSymbol::Kind::kernel);
  }
};

TEST_F(OrdinaryCode, LinksALibraryWhoseObjectsCallEachOther) {
  write("a.cu", "__device__ int base();\n__device__ int gain(int x) { return x * base(); }");
  write("b.cu", "__device__ int base() { return 31337; }");
  write("host.cpp", "int host() { return 1; }");
  nvcc("-dc -gencode arch=compute_80,code=[sm_80,compute_80] a.cu b.cu host.cpp");
  output_of(run({"ar", "rc", "libv.a", "host.o", "a.o", "b.o"}), true);
  build(
      "architectures: 80\nkernels: {k: {sources: k.cu, link: libv.a}, l: {sources: k.cu, entry: k, "
      "link: [a.o, b.o]}}");
  for (const char* kernel : {"k", "l"})
    EXPECT_TRUE(read_cubin(link(kernel)).defines("_Z4basev", CubinSymbol::Kind::function));

  std::filesystem::remove(path("p.kernpack"));
  nvcc("-c b.cu");
  write("cut.a", read("libv.a").substr(0, 3000));
  for (const auto& [file, cause] :
       {std::pair("b.o", "-rdc=true"), {"host.o", "no device code"}, {"cut.a", "cut short"}})
    EXPECT_THAT(build_error(std::string("kernels: {k: {sources: k.cu, link: ") + file + "}}"),
                HasSubstr(cause));
}

TEST_F(OrdinaryCode, ACompressedFatbinIsAKernel) {
  write("old.cu", "extern \"C\" __global__ void old(float* v) { *v *= 2; }");
  nvcc("-cubin -arch=sm_80 old.cu");
  for (const std::string mode : {"speed", "size"}) {
    nvcc("-fatbin -gencode arch=compute_80,code=sm_80 -Xfatbin -compress-all --compress-mode=" +
         mode + " old.cu");
    build("architectures: 80\nkernels: {old: {sources: old.fatbin}}");
    EXPECT_EQ(kernpack::compiler::read_machine_code(link("old", "8.0"), "old").digest,
              kernpack::compiler::read_machine_code(read("old.cubin"), "old").digest);
  }
}

TEST_F(OrdinaryCode, AnLtoLibraryMayHaveKernelsOfItsOwn) {
  write("lib.cu",
        "__device__ int gain(int x) { return x + 31337; }\n__global__ void setup(int* p) { *p = 1; "
        "}");
  nvcc("-rdc=true -fatbin -gencode arch=compute_75,code=lto_75 lib.cu");
  build("kernels: {k: {sources: k.cu, link: lib.fatbin}}");
  EXPECT_THAT(ptx_of("k"), AllOf(HasSubstr("31337"), lacks("setup")));
  std::filesystem::remove(path("p.kernpack"));
  EXPECT_THAT(build_error("kernels: {k: {sources: k.cu, link: lib.fatbin}}", "--forms ptx"),
              HasSubstr("needs `lto` among the `forms`"));
}

TEST_F(OrdinaryCode, TheDeviceRuntimeJoinsTheLinksThatNeedIt) {
  write("nest.cu", R"(__global__ void child(int* p) { *p += 1; }
template <bool Nested> __global__ void parent(int* p) { if (Nested) child<<<1, 1>>>(p); })");
  build(
      "axes: {nested: [true, false]}\nkernels: {parent: {sources: nest.cu, entry: "
      "parent<$nested>}}",
      "");
  for (const auto& [request, device] :
       {std::pair("parent nested=true", "12.0"), {"parent nested=true --form ptx", "8.6"}})
    EXPECT_TRUE(has_kernel(link(request, device), "_Z5childPi"));
  EXPECT_THAT(link("parent nested=false"), lacks("CDP"));
}

TEST_F(OrdinaryCode, MaxnregHoldsForTheKernelsSlots) {
  write("tight.cu",
        "__device__ int gain(const int*);\n__global__ void __maxnreg__(32) k(int* p) { *p = "
        "gain(p); }");
  write("wide.cuh", R"(__device__ int gain(const int*);
inline __device__ int wide(const int* p) {
  int v[60], sum = 0;
  for (int i = 0; i < 60; ++i) v[i] = static_cast<const volatile int*>(p)[i];
  for (int i = 0; i < 60; ++i) sum += v[i] * v[59 - i] * static_cast<const volatile int*>(p)[i];
  return sum;
})");
  build(
      "kernels: {k: {sources: tight.cu, uses: gain}}\nslots: {gain: {sources: wide.cuh, function: "
      "gain, signature: int(const int*), impl: wide}}",
      "--forms ptx");
  EXPECT_LE(kernpack::compiler::read_machine_code(link("k"), "_Z1kPi").registers, 32U);
}

TEST_F(OrdinaryCode, SourcesHaveAnyExtensionAndMayBeTheToolkits) {
  write("halve.cxx", "__global__ void k(__half* p, cuda::std::array<int, 2> a) { *p = a[1]; }");
  build("sources: [cuda_fp16.h, cuda/std/array]\nkernels: {k: {sources: halve.cxx}}");
  EXPECT_THAT(ptx_of("k"), HasSubstr("cvt.rn.f16.s32"));
}

TEST_F(OrdinaryCode, FoldersOfNvccsVariablesComeBeforeAndAfterTheManifests) {
  write("first/a.h", "#define A 30000");
  write("own/a.h", "#error");
  write("own/b.h", "#define B 1337");
  write("last/b.h", "#error");
  write("k.cu", "#include <a.h>\n#include <b.h>\n__global__ void k(int* p) { *p = A + B; }");
  set("NVCC_PREPEND_FLAGS", "-Ifirst");
  set("NVCC_APPEND_FLAGS", "-Ilast");
  build("options: {include_dirs: own}\nkernels: {k: {sources: k.cu}}");
  EXPECT_THAT(ptx_of("k"), HasSubstr("31337"));
}

TEST_F(OrdinaryCode, ASlotsImplementationMayStandInItsKernelsFile) {
  write("all.cu", R"(__device__ int gain(int);
namespace state { __device__ int calls; __constant__ int table[2]; }
__device__ int helper(int x) { return x + state::table[1] + state::calls++; }
__device__ int first(int x) { return helper(x) * 31337; }
__device__ int second(int x) { return x * 27183; }
__global__ void k(int* p) { *p = gain(helper(*p)); }
void launch() { k<<<1, 1>>>(nullptr); })");
  build(R"(axes: {how: [first, second]}
kernels: {k: {sources: all.cu, uses: gain, globals: state::table}}
slots: {gain: {sources: all.cu, function: gain, signature: int(int), impl: $how}})",
        "");
  EXPECT_THAT(ptx_of("k how=first"), AllOf(HasSubstr("31337"), lacks("27183"), lacks("call.")));
  EXPECT_THAT(ptx_of("k how=second"), AllOf(HasSubstr("27183"), lacks("31337")));
  const auto symbols = read_cubin(link("k how=first --form ptx")).symbols;
  EXPECT_EQ(std::ranges::count(symbols, "_ZN5state5callsE", &CubinSymbol::name), 1);
}

TEST_F(OrdinaryCode, AStaticKernelHasItsPlainSymbolOnEveryRoute) {
  write("fill.cu", "template <int N> static __global__ void fill(int* p) { *p = N; }");
  build("kernels: {fill: {sources: fill.cu, entry: fill<3>, prelink: {arch: 80}}}",
        "--forms lto,ptx,native --arch 75-virtual");
  // The second link of a form comes from the disk cache.
  for (const char* request : {"fill --form lto", "fill --form lto", "fill --form ptx", "fill"})
    EXPECT_TRUE(has_kernel(link(request, "8.0"), "_Z4fillILi3EEvPi")) << request;
  EXPECT_THAT(link("fill --form native"), HasSubstr(".entry _Z4fillILi3EEvPi("));
}

}  // namespace
