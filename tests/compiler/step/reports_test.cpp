// What ptxas is asked to report acts during the build, and closes no route.
#include "compiler/beside_nvcc.hpp"

namespace {

class Reports : public BesideNvcc {
 protected:
  Reports() {
    write("k.cu", R"(template <int N> __global__ void k(int* p) {
  int v[N];
  for (int i = 0; i < N; ++i) v[i] = static_cast<volatile int*>(p)[i];
  *p = N < 4 ? v[0] : v[*p % N];
})");
  }

  static std::string manifest(const std::string& flags) {
    return "options: {nvcc_flags: '" + flags +
           "'}\naxes: {n: [2, 900, 3]}\nkernels: {k: {sources: k.cu, entry: k<$n>}}";
  }
};

TEST_F(Reports, TheBuildTellsOfEachVariantAndALinkOfNone) {
  const std::string said = build(manifest("-Xptxas -O3,-warn-lmem-usage"), "");
  EXPECT_THAT(
      said, AllOf(HasSubstr("(n=900) for sm_75:"), HasSubstr("Local memory used"), lacks("(n=2)")));
  EXPECT_THAT(succeeds("link p.kernpack k n=900 --device 9.0 -o out"), lacks("Local memory"));
  EXPECT_THAT(succeeds("list p.kernpack"), HasSubstr("ptx (driver)"));
  set("KERNPACK_NVJITLINK", "none");
  EXPECT_THAT(explained("k n=2"), lacks("ptxas_flags"));
}

TEST_F(Reports, WerrorStopsTheBuildOnAnyVariantInAnyForm) {
  for (const char* forms : {"--forms lto", "--forms native --arch 75-virtual"})
    EXPECT_THAT(build_error(manifest("-Xptxas -Werror,-warn-lmem-usage"), forms),
                AllOf(HasSubstr("n=900"), HasSubstr("Local memory used")));
}

TEST_F(Reports, ListLeavesOutTheRouteThatAFlagCloses) {
  build(manifest("-Xptxas -dlcm=cg"), "--forms ptx");
  EXPECT_THAT(succeeds("list p.kernpack"), AllOf(HasSubstr("\nptx "), lacks("(driver)")));
}

}  // namespace
