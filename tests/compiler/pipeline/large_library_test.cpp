// The keys for large libraries: namespace, using, include, only and functions.
#include "compiler/project.hpp"

namespace {

class LargeLibrary : public Project {
 protected:
  LargeLibrary() {
    write("common/types.hpp",
          "#pragma once\nnamespace lib::detail { template <class T> struct Row { T* data; }; }");
    write("common/distance.cuh", R"(#pragma once
#include "types.hpp"
namespace lib::slots {
template <class T> __device__ T whole(T);
__device__ int part(int);
}
namespace lib::detail {
template <class T, int N> __device__ T whole_impl(T x) { return x * T(N) + slots::part(N); }
template <int N> __device__ int part_impl(int x) { return x * 1000 + N; }
})");
    write("common/distance.yaml", R"(sources: distance.cuh
host_includes: types.hpp
using: [lib::detail, lib::slots]
axes: {team: [8, 16], unused: [1, 2]}
slots:
  idle: {function: idle, signature: void(), impl: nothing}
  distance:
    open: true
    functions:
      - {function: whole<$T>, signature: $T($T), impl: "whole_impl<$T, $team>"}
      - {function: part, signature: int(int), impl: part_impl<$team>}
)");
    write("k.cuh", R"(namespace lib::detail {
template <class T> __global__ void search(Row<T> row, int* out) {
  out[0] = int(slots::whole(T(2))) + 1000000;
  out[1] = slots::part(77);
}
})");
  }

  [[nodiscard]] std::string checked(const std::string& rest, bool sound = true) const {
    write("m.yaml", "package: p\n" + rest);
    return output_of(kernpack("check m.yaml"), sound);
  }

  static constexpr const char* manifest = R"(namespace: lib
include: common/distance.yaml
axes: {type: {i32: {T: int}, i64: {T: long}}}
kernels:
  find:
    sources: k.cuh
    entry: search<$T>
    signature: void(Row<$T>, int*)
    uses: distance
    only: [{type: i32}, {type: i64, team: 16}]
    prelink: {arch: 80, type: i32, team: 8}
)";
};

TEST_F(LargeLibrary, AllTheKeysWorkTogether) {
  EXPECT_THAT(build(manifest, "--forms lto,ptx,native --header kernels.hpp"), lacks("warning"));
  EXPECT_THAT(ptx_of("find type=i32 team=8"), AllOf(HasSubstr("1008024"), HasSubstr("77008")));
  EXPECT_THAT(ptx_of("find type=i32 team=16"), AllOf(HasSubstr("1016048"), HasSubstr("77016")));
  EXPECT_THAT(link("find type=i64 team=16 --form ptx"), HasSubstr("_ZN3lib5slots4partEi"));
  EXPECT_THAT(succeeds("explain p.kernpack find type=i32 team=8 --device 8.0"),
              HasSubstr("native"));
  EXPECT_THAT(fails("link p.kernpack find type=i64 team=8 -o out --device 9.0"),
              HasSubstr("does not offer"));

  write("mine.cu",
        "__device__ int a(int x) { return x + 31335; }\n__device__ int b(int x) { return x + "
        "27106; }");
  EXPECT_THAT(ptx_of("find type=i32 --with distance=mine.cu:a,b"),
              AllOf(HasSubstr("1031337"), HasSubstr("27183")));
  EXPECT_THAT(fails("link p.kernpack find type=i32 --with distance=mine.cu:a -o out --device 9.0"),
              HasSubstr("the slot has 2"));
  write("named.cu", "extern \"C\" {\n#include \"mine.cu\"\n}");
  nvcc("-rdc=true -ptx named.cu");
  EXPECT_THAT(link("find type=i32 --with distance=named.ptx:a,b"),
              HasSubstr("_ZN3lib5slots4partEi"));

  write("user.cpp", R"(#include "kernels.hpp"
void use(lib::detail::Row<int> row) {
  lib::find<int>({.team = 8}).launch({}, row, nullptr);
  lib::package().kernel("find");
})");
  output_of(compile_user(KERNPACK_CXX), true);
}

TEST_F(LargeLibrary, OnlyIsTheOppositeOfExcludeAndACaseMayReplaceIt) {
  const std::string start =
      "axes: {k: [f16, q8, q4], v: [f16, q8, q4]}\nkernels:\n  a:\n    sources: k.cuh\n    entry: "
      "a<$k, $v>\n"
      "    only: [{k: f16, v: f16}, {k: q8, v: [q8, q4]}, {v: q4, k: q8}]\n";
  EXPECT_THAT(checked(start), HasSubstr("3 of 9"));
  EXPECT_THAT(checked(start + "    exclude: {v: q4}\n"), HasSubstr("2 of 9"));
  EXPECT_THAT(checked(start + "    exclude: {v: q4}\n    cases: {when: {k: q4}, only: {k: q4}}\n"),
              HasSubstr("4 of 9"));
}

TEST_F(LargeLibrary, MistakesAreShownInTheirOwnFile) {
  const std::string kernels = "kernels: {a: {sources: k.cuh}}\n";
  write("loop.yaml", "include: m.yaml\n");
  write("options.yaml", "\noptions: {std: 20}\n");
  for (const auto& [text, cause] :
       {std::pair("include: loop.yaml", "loop.yaml:1:10: error: 'm.yaml' includes this file"),
        {"include: lop.yaml", "did you mean 'loop.yaml'"},
        {"include: options.yaml",
         "options.yaml:2:1: error: unknown key 'options' in an included file"},
        {"include: common/distance.yaml\naxes: {team: 1}",
         "'team' is already among the `axes`, at common/distance.yaml:4"},
        {"using: a.b", "is no namespace"},
        {"slots: {s: {function: f, functions: {function: g, signature: void()}}}",
         "goes in each of its items"},
        {"slots: {s: {functions: {function: g}}}", "needs a `signature`"}})
    EXPECT_THAT(checked(kernels + text, false), HasSubstr(cause));
}

TEST_F(LargeLibrary, AMissingNamespaceIsOneErrorThatNamesIt) {
  const std::string said = build_error(
      "sources: common/distance.cuh\naxes: {t: [int, long, short, char]}\nkernels: {a: {sources: "
      "k.cuh, entry: search<$t>}}");
  EXPECT_THAT(said, AllOf(HasSubstr("m.yaml:4:38: error: kernel 'a' (t=int)"),
                          HasSubstr("`using: lib::detail`"), lacks("unit.cu")));
  EXPECT_LE(std::ranges::count(said, '\n'), 4);
}

TEST_F(LargeLibrary, UsingReachesIntoInlineNamespaces) {
  write("versioned.cuh", R"(namespace lib { inline namespace v2 { namespace detail {
struct Tag {};
__device__ int part(Tag);
inline __device__ int part_impl(Tag) { return 31337; }
__global__ void search(int* out) { *out = part({}); }
} } })");
  build(R"(sources: versioned.cuh
using: lib::detail
kernels: {search: {sources: versioned.cuh, uses: part}}
slots: {part: {function: part, signature: int(Tag), impl: part_impl}})");
  EXPECT_THAT(ptx_of("search"), HasSubstr("31337"));
}

TEST_F(LargeLibrary, ALongSignatureIsOfferedWhole) {
  std::string types = "lib::detail::Row<int>";
  for (int i = 1; i < 37; ++i)
    types += i % 2 == 0 ? ", const unsigned int*" : ", lib::detail::Row<float>";
  write("long.cuh", "#include \"common/types.hpp\"\n__global__ void a(" + types + ") {}");
  EXPECT_THAT(build_error("kernels: {a: {sources: long.cuh, signature: void()}}"),
              HasSubstr("`signature: \"void(" + types + ")\"`"));
}

TEST_F(LargeLibrary, AnErrorInASignatureOffersTheRightOne) {
  for (const std::string wrong : {"void(int*)", "void(Raw<int>, int*)"}) {
    EXPECT_THAT(build_error("sources: common/distance.cuh\nkernels: {a: {sources: k.cuh, entry: "
                            "lib::detail::search<int>, signature: '" +
                            wrong + "'}}"),
                HasSubstr("`signature: \"void(lib::detail::Row<int>, int*)\"`"));
  }
}

}  // namespace
