// The kernel that wraps a `body` is the one that a person would write.
#include "compiler/project.hpp"

namespace {

class Bodies : public Project {
 protected:
  [[nodiscard]] std::string ptx_for(const std::string& source, const std::string& signature) const {
    write("k.cu", "#include <cuda.h>\n" + source);
    build(
        "architectures: 90\nkernels: {k: {sources: k.cu, body: b, signature: '" + signature + "'}}",
        "--forms lto --header p.hpp");
    return ptx_of("k");
  }

  /// A body that needs the address of its parameter.
  static std::string addressing(const std::string& parameter) {
    return "__device__ void b(" + parameter +
           R"( p) { asm volatile("prefetch.tensormap [%0];" ::"l"(&p)); })";
  }
};

TEST_F(Bodies, KeepRestrict) {
  const std::string body = R"(__device__ void b(const float* x, float* y) {
  for (int i = 0; i < 4; ++i) y[i * 256] += x[i * 256];
})";
  EXPECT_THAT(ptx_for(body, "void(const float*__restrict__ x, float* __restrict)"),
              HasSubstr("ld.global.nc"));
  EXPECT_THAT(ptx_for(body, "void(const float*, float*)"), lacks("ld.global.nc"));
}

TEST_F(Bodies, KeepGridConstant) {
  const std::string source = "struct P { int a[8]; };\n" + addressing("const P&");
  EXPECT_THAT(ptx_for(source, "void(P)"), HasSubstr(".local"));
  EXPECT_THAT(ptx_for(source, "void(const __grid_constant__ P p)"), lacks(".local"));
  EXPECT_THAT(read("p.hpp"), lacks("TypedKernel<void(const __grid_constant__"));
}

TEST_F(Bodies, ReadATensorMapInPlaceWithoutBeingAsked) {
  const std::string holder = "struct P { int n; CUtensorMap maps[2]; };\n";
  EXPECT_THAT(ptx_for(addressing("const CUtensorMap&"), "void(CUtensorMap)"), lacks(".local"));
  EXPECT_THAT(ptx_for(holder + addressing("const P&"), "void(P)"), lacks(".local"));
  EXPECT_THAT(ptx_for(holder + addressing("P&"), "void(P)"), HasSubstr(".local"));
}

}  // namespace
