// `kernpack compare`.
#include <nlohmann/json.hpp>

#include "compiler/project.hpp"

namespace {

using nlohmann::json;

class Compare : public Project {
 protected:
  Compare() {
    write("d.cuh",
          "__device__ void f(float*);\ntemplate <int M> __device__ void g(float* x) { x[0] = x[1] "
          "* M; }");
    write("k.cu",
          "template <int N> __global__ void k(float* p) { float x[2] = {p[0], p[N]}; f(x); *p = "
          "x[0]; }");
    write("m.yaml",
          "package: p\nsources: d.cuh\naxes: {n: [1, 2, 3], m: [2, 3]}\n"
          "kernels: {k: {sources: k.cu, entry: k<$n>, uses: f, exclude: {n: 3, m: 3}}}\n"
          "slots: {f: {function: f, signature: void(float*), impl: g<$m>}}");
  }

  [[nodiscard]] json report(const std::string& arguments) const {
    const std::string output =
        succeeds("compare m.yaml --device 9.0 --arch 90 --json " + arguments);
    return json::parse(output.substr(output.find("{\n")));
  }
};

TEST_F(Compare, ShowsWhatPtxasReports) {
  const std::string source =
      "__global__ void k(int* p) { int own[40]; for (int i = 0; i < 40; ++i) own[i] = p[i]; *p = "
      "own[p[50]]; }";
  write("k.cu", source);
  write("m.yaml", "package: p\nkernels: {k: {sources: k.cu}}");
  const json found = report("--forms native")["kernels"][0]["combinations"][0];
  const std::string said =
      output_of(run({KERNPACK_NVCC, "-cubin", "-arch=sm_90", "-Xptxas=-v", "k.cu"}), true);
  for (const char* side : {"nvcc", "kernpack"}) {
    EXPECT_THAT(said, AllOf(HasSubstr("Used " + found[side]["registers"].dump() + " registers"),
                            HasSubstr(" " + found[side]["spills"].dump() + " bytes stack frame")));
    EXPECT_GT(found[side]["instructions"], 40);
  }
  EXPECT_EQ(found["same_code"], true);
  EXPECT_EQ(found["route"], "native");
}

TEST_F(Compare, TakesChosenCombinationsAndSamplesOfferedOnes) {
  const json chosen = report("k n=2 m=3 --forms lto --fail-above 0")["kernels"][0];
  ASSERT_EQ(chosen["combinations"].size(), 1U);
  EXPECT_EQ(chosen["combinations"][0]["values"], json({{"n", "2"}, {"m", "3"}}));
  EXPECT_EQ(chosen["nvcc_estimate"]["runs"], 5);
  EXPECT_THAT(chosen["better_forms"], testing::IsEmpty());
  EXPECT_EQ(report("--samples 2 --forms lto")["kernels"][0]["combinations"].size(), 2U);
  EXPECT_EQ(report("k n=3 --forms lto")["kernels"][0]["combinations"].size(), 1U);
}

TEST_F(Compare, FailsPastAThresholdAndNamesBetterForms) {
  EXPECT_THAT(fails("compare m.yaml k n=1 m=2 --device 9.0 --forms ptx --fail-above 10"),
              AllOf(HasSubstr("plain nvcc"), HasSubstr("`lto` would inline its slots"),
                    HasSubstr("1 of 1 combination is more than 10")));
  EXPECT_EQ(report("k n=1 m=2 --forms ptx")["kernels"][0]["better_forms"], json({"lto", "native"}));
}

TEST_F(Compare, SaysWhatItCannotBuildPlainly) {
  write("r.cu", "extern \"C\" __global__ void r() {}");
  nvcc("-rdc=true -ptx r.cu -o r.ptx");
  write("m.yaml", "package: p\nkernels: {r: {sources: r.ptx}, k: {sources: k.cu}}");
  write("k.cu", "inline __device__ int needs_rdc;\n__global__ void k() { needs_rdc = 1; }");
  EXPECT_THAT(succeeds("compare m.yaml --device 9.0"),
              AllOf(HasSubstr("not compared, since kernel 'r' is not all C++"),
                    HasSubstr("not compared, since it does not compile as one whole program")));
}

TEST_F(Compare, RefusesWrongNamesBeforeItBuilds) {
  write("k.cu", "#error never compiled");
  EXPECT_THAT(fails("compare m.yaml kk --device 9.0"), AllOf(HasSubstr("'kk'"), lacks("never")));
  EXPECT_THAT(fails("compare m.yaml k n=9 --device 9.0"), AllOf(HasSubstr("9"), lacks("never")));
  EXPECT_THAT(fails("compare m.yaml --device nine"), HasSubstr("--device takes a capability"));
}

}  // namespace
