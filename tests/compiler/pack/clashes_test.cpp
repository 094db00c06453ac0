// A caller's code and the package each keep their own functions, whatever their names.
#include <cstring>

#include "compiler/project.hpp"

namespace {

class Clashes : public Project {
 protected:
  /// The kernel's own helper multiplies by 1111.
  void build_with(const std::string& linkage, const std::string& forms = "lto,ptx") const {
    write("d.cuh",
          "#pragma once\nstatic __constant__ float scale;\n__device__ float f(float), g(float);\n");
    write("h.cuh", linkage + " __device__ float helper(float x) { return x * 1111.f; }\n");
    write("k.cu",
          "#include \"h.cuh\"\n__device__ int count;\n__global__ void k(float* p) { *p = "
          "g(f(helper(*p))); ++count; }");
    write("s.cuh", "inline __device__ float keep(float x) { return x; }");
    build(R"(sources: d.cuh
kernels: {k: {sources: k.cu, uses: [f, g], globals: scale}}
slots:
  f: {function: f, signature: float(float), open: true}
  g: {sources: s.cuh, function: g, signature: float(float), impl: keep, open: true})",
          "--arch 90 --forms " + forms);
  }

  void write_caller(const std::string& linkage, const std::string& slot = "f",
                    const std::string& factor = "2222.f") const {
    write(slot + ".cu", linkage + " __device__ float helper(float x) { return x * " + factor +
                            "; }\n__device__ float " + slot + "(float x) { return helper(x); }\n");
  }

  /// Matches machine code that holds the number.
  static auto multiplies_by(float factor) {
    std::string bytes(sizeof factor, '\0');
    std::memcpy(bytes.data(), &factor, sizeof factor);
    return HasSubstr(bytes);
  }

  const std::string linking = "link p.kernpack k -o linked --device 9.0 --with ";
};

TEST_F(Clashes, EachSideKeepsItsHelperWhateverItsLinkage) {
  for (const std::string theirs : {"", "inline", "inline __noinline__"}) {
    build_with(theirs);
    for (const std::string mine : {"__noinline__", "inline", "inline __noinline__"}) {
      write_caller(mine);
      for (const std::string form : {"lto", "ptx"}) {
        EXPECT_THAT(link("k --with f=f.cu --form " + form),
                    AllOf(multiplies_by(1111), multiplies_by(2222)))
            << theirs << ", " << mine << ", " << form;
      }
    }
  }
}

TEST_F(Clashes, CompiledCodeKeepsItsHelperToo) {
  build_with("");
  write_caller("__noinline__");
  nvcc("-rdc=true -ltoir -dlto -arch=sm_90 f.cu");
  nvcc("-rdc=true -ptx -arch=sm_90 f.cu");
  for (const std::string file : {"f.ltoir", "f.ptx", "f.ltoir --form ptx"})
    EXPECT_THAT(link("k --with f=" + file), AllOf(multiplies_by(1111), multiplies_by(2222)))
        << file;
  EXPECT_THAT(succeeds(linking + "f=f.cu"),
              HasSubstr("defines 'helper(float)', as the package does, so it is not inlined"));
}

TEST_F(Clashes, AHelperFromTheSameHeaderIsNoClash) {
  build_with("inline", "lto");
  write("f.cu", "#include \"h.cuh\"\n__device__ float f(float x) { return helper(x) + 1; }");
  nvcc("-rdc=true -ltoir -dlto -arch=sm_90 f.cu");
  EXPECT_THAT(ptx_of("k --with f=f.ltoir"), lacks("call"));
  write("f.cu", read("h.cuh") + "__device__ float f(float x) { return helper(x) + 1; }");
  EXPECT_THAT(ptx_of("k --with f=f.cu"), lacks("call"));
}

TEST_F(Clashes, TwoCallersKeepTheirHelpers) {
  build_with("static");
  for (const std::string linkage : {"inline", ""}) {
    write_caller(linkage, "f", "2222.f");
    write_caller(linkage, "g", "3333.f");
    EXPECT_THAT(link("k --with f=f.cu --with g=g.cu"),
                AllOf(multiplies_by(2222), multiplies_by(3333)));
  }
}

TEST_F(Clashes, WhatCannotBeKeptApartIsRefusedAndTriesNoOtherRoute) {
  build_with("");
  write_caller("__noinline__");
  nvcc("-rdc=true -fatbin -arch=sm_90 f.cu");
  EXPECT_THAT(fails(linking + "f=f.fatbin"),
              HasSubstr("defines 'helper(float)', as the package does"));
  write("f.cu", "__device__ int count;\n__device__ float f(float x) { return count; }");
  EXPECT_THAT(fails(linking + "f=f.cu"), AllOf(HasSubstr("'count'"), lacks("sm_90 ptx")));
  EXPECT_THAT(fails(linking + "f=f.cu --form ptx"),
              HasSubstr("defines 'count', as the package does"));
  write("f.cu", "__device__ float f(float x) { return x * scale; }");
  for (const std::string form : {"lto", "ptx"})
    EXPECT_THAT(fails(linking + "f=f.cu --form " + form), HasSubstr("'scale', which is static"));
  EXPECT_TRUE(kernpack::detail::folder_entries(path("cache")).empty());
}

TEST_F(Clashes, AFatbinWithoutOneLinks) {
  build_with("");
  write_caller("static");
  nvcc("-rdc=true -fatbin -arch=sm_90 f.cu");
  EXPECT_THAT(link("k --with f=f.fatbin"), AllOf(multiplies_by(1111), multiplies_by(2222)));
}

}  // namespace
