// A slot that LTO links gives the machine code of a direct definition.
#include "compiler/beside_nvcc.hpp"

namespace {

using kernpack::detail::concat;
using kernpack::detail::replace_all;

class Forwarders : public BesideNvcc {
 protected:
  /// `f` is the slot, and `g<1>` and `g<2>` implement it. Only the second has a forwarder.
  void expect_direct_code(const std::string& declarations, const std::string& signature,
                          const std::string& definition) const {
    write("d.cuh", declarations);
    write("direct.cu",
          "constexpr int M = VALUE;\n__device__ " + replace_all(definition, "NAME", "f"));
    write("s.cuh", "template <int M> __device__ " + replace_all(definition, "NAME", "g"));
    build(concat(
        "sources: d.cuh\naxes: {m: [1, 2]}\nkernels:\n  k: {sources: k.cu, uses: f}\n"
        "  direct: {sources: k.cu, entry: k, link: direct.cu, options: {defines: {VALUE: $m}}}\n"
        "slots: {f: {sources: s.cuh, function: f, signature: '",
        signature, "', impl: g<$m>}}"));
    for (const std::string value : {"m=1", "m=2"})
      EXPECT_TRUE(same_code("k " + value, link("direct " + value), "_Z1k")) << value;
    EXPECT_FALSE(same_code("k m=1", link("k m=2"), "_Z1k"));
  }
};

TEST_F(Forwarders, KeepTheKernelsArraysInRegisters) {
  write("k.cu", R"(__global__ void k(const int4* in, float* out, int n) {
  float sums[32] = {};
  for (int i = 0; i < n; ++i) {
    float part[8];
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      f(in + 4 * i + j, part);
#pragma unroll
      for (int l = 0; l < 8; ++l) sums[8 * j + l] += part[l] * part[7 - l];
    }
  }
#pragma unroll
  for (int j = 0; j < 32; ++j) out[j] = sums[j];
})");
  expect_direct_code("__device__ void f(const int4*, float*);", "void(const int4*, float*)",
                     R"(void NAME(const int4* in, float* out) {
#pragma unroll
  for (int l = 0; l < 8; ++l) out[l] = (in->x >> 4 * l & 15) * M - in->y;
})");
  EXPECT_THAT(ptx_of("k m=2"), AllOf(lacks("call"), lacks(".local")));
}

TEST_F(Forwarders, PassEveryKindOfType) {
  write("k.cu", R"(__global__ void k(Node* node, Wide* out, Bits* bits, Packed* packed) {
  *out = f(*node, *bits, *packed, Mode::second, Old(node->tag), node->next, bits->low != 0, Empty{}, node->values, node->either);
})");
  expect_direct_code(
      R"(#include <cuda_fp16.h>
enum class Mode : char { first, second };
enum Old { none, some = 70000 };
struct Empty {};
union Either { float real; long whole; };
struct Base { short tag; };
struct Node : Base { Node* next; float values[3]; Either either; __half2 pair; int (*call)(Node*); };
struct Bits { unsigned low : 3, : 2, high : 9; bool flag : 1; };
struct __attribute__((packed)) Packed { char a; int b; };
struct alignas(32) Wide { double sum; long large; };
__device__ Wide f(Node, Bits, Packed, Mode, Old, const Node*, bool, Empty, const float (&)[3], Either);)",
      "Wide(Node, Bits, Packed, Mode, Old, const Node*, bool, Empty, const float (&)[3], Either)",
      R"(Wide NAME(Node n, Bits b, Packed p, Mode m, Old o, const Node* q, bool t, Empty, const float (&v)[3], Either e) {
  return {n.values[1] * M + b.high + p.b + int(m) + int(o) + q->tag + t + v[2] + __low2float(n.pair), e.whole};
})");
}

TEST_F(Forwarders, PassCudasOwnTypes) {
  write("k.cu", "__global__ void k(float4* p, cudaStream_t s) { p[0] = f(p[1], blockDim, p, s); }");
  expect_direct_code("__device__ float4 f(float4, dim3, const float4*, cudaStream_t);",
                     "float4(float4, dim3, const float4*, cudaStream_t)",
                     "float4 NAME(float4 a, dim3 d, const float4* p, cudaStream_t s) { return {a.x "
                     "* M, p->y, d.x * 1.0F, s ? a.w : 0}; }");
}

TEST_F(Forwarders, GiveWayToDirectDefinitionsWhereTheListingLacksAType) {
  write("k.cu", "__global__ void k(T* p) { p[0] = f(p[1]); }");
  expect_direct_code("struct T { char tag; __int128 large; };\n__device__ T f(T);", "T(T)",
                     "T NAME(T x) { return {x.tag, x.large * M}; }");
  expect_direct_code("using T = cudaError_t;\n__device__ T f(T);", "T(T)",
                     "T NAME(T x) { return T(x * M + 1); }");
}

TEST_F(Forwarders, LeaveACallWhereTheSlotForbidsInlining) {
  write("d.cuh", "__device__ __noinline__ int f(int);");
  write("s.cuh", "template <int M> __device__ int g(int x) { return x < 2 ? M : x * f(x - 1); }");
  write("k.cu", "__global__ void k(int* p) { *p = f(*p); }");
  build(
      "sources: d.cuh\naxes: {m: [1001, 1002]}\nkernels: {k: {sources: k.cu, uses: f}}\n"
      "slots: {f: {sources: s.cuh, function: f, signature: int(int), impl: g<$m>}}",
      "--forms lto,ptx");
  EXPECT_THAT(ptx_of("k m=1001"), AllOf(HasSubstr("call"), HasSubstr(" 1001;"), lacks(" 1002;")));
  EXPECT_THAT(ptx_of("k m=1002"), AllOf(HasSubstr("call"), HasSubstr(" 1002;"), lacks(" 1001;")));
  EXPECT_FALSE(link("k m=1001 --form ptx") == link("k m=1002 --form ptx"));
}

TEST_F(Forwarders, AreTheSameInEveryCheckout) {
  for (const std::string checkout : {"one", "and/another"}) {
    write(checkout + "/d.cuh",
          "__device__ int f();\ntemplate <int M> __device__ int g() { return M; }");
    write(checkout + "/k.cu", "__global__ void k(int* p) { *p = f(); }");
    write(checkout + "/m.yaml",
          "package: p\nsources: d.cuh\naxes: {m: [1, 2, 3]}\nkernels: {k: {sources: k.cu, uses: f, "
          "prelink: {m: 2}}}\n"
          "slots: {f: {function: f, signature: int(), impl: g<$m>, open: true}}");
    output_of(kernpack::compiler::run({{KERNPACK_PROGRAM, "build", "m.yaml", "-o", "p.kernpack"},
                                       path(checkout),
                                       {"PWD=" + path(checkout)}}),
              true);
  }
  EXPECT_TRUE(read("one/p.kernpack") == read("and/another/p.kernpack"));
}

}  // namespace
