// `explain --size`.
#include "compiler/project.hpp"

namespace {

using testing::ContainsRegex;

class ExplainedCalls : public Project {
 protected:
  ExplainedCalls() {
    write("p.kernpack", kernpack::detail::read_file(fixture_file("calls.kernpack")));
  }

  [[nodiscard]] std::string explained(const std::string& request) const {
    return succeeds("explain p.kernpack " + request + " --device 9.0");
  }
  [[nodiscard]] std::string refused(const std::string& request) const {
    return fails("explain p.kernpack " + request + " --device 9.0");
  }
};

TEST_F(ExplainedCalls, ShowTheChoiceItsReasonAndTheGeometry) {
  EXPECT_THAT(
      explained("scale type=f32 --size count=1024"),
      AllOf(ContainsRegex("chosen +veclen=4 block=64"), ContainsRegex("why +the first that meets"),
            ContainsRegex("grid +4 x 1 x 1"), ContainsRegex("shared memory +1024 bytes")));
  EXPECT_THAT(explained("scale --size count=1024 x=4 type=f32 block=32"),
              AllOf(ContainsRegex("chosen +veclen=1\n"), HasSubstr("(x = 4, $veclen = 4) is false"),
                    ContainsRegex("grid +32 x 1 x 1")));
  EXPECT_THAT(explained("scale type=e4m3 veclen=1 --size count=8"),
              ContainsRegex("why +the default"));
  EXPECT_THAT(explained("split --size n=0"), HasSubstr("so no launch"));
}

TEST_F(ExplainedCalls, FollowTheArchitectureAndTheDevice) {
  EXPECT_THAT(explained("tiled --size count=8"), AllOf(HasSubstr("cluster"), HasSubstr("64 x 1")));
  EXPECT_THAT(explained("tiled --size count=7"), AllOf(lacks("cluster"), HasSubstr("16 x 1")));
  const std::string job = "gather --size job.size.x=999 job.size.y=2 job.corner[1][2]=1";
  EXPECT_THAT(explained(job), HasSubstr("264 x 1"));
  EXPECT_THAT(explained(job + " multiprocessors=10"), HasSubstr("20 x 1"));
}

TEST_F(ExplainedCalls, NameWhatIsMissingOrFails) {
  EXPECT_THAT(refused("scale type=f32 --size count=200000"), HasSubstr("`count <= $block * 1000`"));
  EXPECT_THAT(refused("scale type=f32 --size cuont=1"), HasSubstr("did you mean 'count'?"));
  EXPECT_THAT(refused("gather --size job.size.x=1"),
              HasSubstr("it needs --size job.corner[1][2]=N"));
  EXPECT_THAT(refused("tiled --size count=256"), HasSubstr("does not fit"));
  EXPECT_THAT(refused("tiled --size count=many"), HasSubstr("takes a whole number"));
  EXPECT_THAT(refused("numbers --size n=1"), HasSubstr("has no `call`"));
}

}  // namespace
