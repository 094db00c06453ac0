// From samples to timings, and from timings to trees.
#include <gmock/gmock.h>

#include "tuning/examples.hpp"
#include "tuning/samples.hpp"

namespace {

using namespace kernpack::compiler;

/// The times are those of each choice in turn.
Observed measured_at(std::vector<std::int64_t> sizes, const std::vector<std::uint64_t>& times,
                     std::uint64_t noise = 0) {
  Observed measured{std::move(sizes), {}};
  for (size_t i = 0; i < times.size(); ++i) measured.timings[i] = {times[i], noise};
  return measured;
}

DecisionTree tree_for(const std::vector<Observed>& all, size_t most_winners = 8) {
  return fit_tree(examples_from(all, all[0].timings.size()), most_winners);
}

TEST(Samples, OutliersMoveNeitherTheTimeNorTheNoise) {
  EXPECT_EQ(timing_of({100, 100, 9000, 100, 1, 100, 100}), (Timing{100, 0}));
  EXPECT_EQ(timing_of({64}), (Timing{64, 0}));
  const Timing coarse = timing_of({1000, 2000, 1000, 2000, 1000, 2000, 1000, 2000});
  EXPECT_EQ(coarse.time, 1500U);
  EXPECT_GT(coarse.noise, 200U);
}

TEST(Trees, ARivalMustWinByMoreThanTheNoiseAndTiesGoToTheFirst) {
  EXPECT_EQ(tree_for({measured_at({8}, {1000, 990})}).choose({8}), 0U);
  EXPECT_EQ(tree_for({measured_at({8}, {1000, 900}, 40)}).choose({8}), 0U);
  EXPECT_EQ(tree_for({measured_at({8}, {1000, 900, 900}, 10)}).choose({8}), 1U);
}

TEST(Trees, AWinnerStaysOutOfAGapAtWhoseOtherEndItLoses) {
  const DecisionTree tree = tree_for({measured_at({256}, {100, 70}), measured_at({512}, {100, 70}),
                                      measured_at({1024}, {100, 130})});
  EXPECT_EQ(tree.choose({300}), 1U);
  EXPECT_EQ(tree.choose({512}), 1U);
  EXPECT_EQ(tree.choose({513}), 0U);
}

TEST(Trees, SizesFarApartShareTheirGap) {
  const DecisionTree tree =
      tree_for({measured_at({16}, {100, 50, 110}), measured_at({16'384}, {100, 110, 50})});
  EXPECT_EQ(tree.choose({400}), 1U);
  EXPECT_EQ(tree.choose({700}), 2U);

  // A winner that loses badly at the far end keeps only the sizes close to its own.
  const DecisionTree steep =
      tree_for({measured_at({16}, {100, 50}), measured_at({16'384}, {100, 300})});
  EXPECT_EQ(steep.choose({20}), 1U);
  EXPECT_EQ(steep.choose({40}), 0U);
}

TEST(Trees, FindAPatternThatNoSingleSplitShows) {
  std::vector<Observed> all;
  for (const std::int64_t a : {1, 2}) {
    for (const std::int64_t b : {1, 2})
      all.push_back(measured_at({a, b}, {100, a == b ? 50U : 200U, a == b ? 200U : 50U}));
  }
  const DecisionTree tree = tree_for(all);
  for (const Observed& each : all)
    EXPECT_EQ(tree.choose(each.sizes), each.sizes[0] == each.sizes[1] ? 1U : 2U);
}

TEST(Trees, KeepTheFewThatGainMostAndNeverOneThatWasNotTimed) {
  std::vector<Observed> all = {
      measured_at({1}, {100, 90, 100, 100}), measured_at({2}, {100, 100, 40, 100}),
      measured_at({3}, {100, 100, 100, 50}), measured_at({4}, {100, 100, 100})};
  const DecisionTree tree = tree_for(all, 2);
  std::vector<size_t> chosen(all.size());
  std::ranges::transform(all, chosen.begin(),
                         [&](const Observed& each) { return tree.choose(each.sizes); });
  EXPECT_THAT(chosen, testing::ElementsAre(0, 2, 3, 0));
}

}  // namespace
