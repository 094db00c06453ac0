// Calls that follow a table, and the record of a run.

#include "base/system.hpp"
#include "base/text.hpp"
#include "call/tuning_lines.hpp"
#include "runtime/fake_driver.hpp"

namespace {

using namespace kernpack;
using testing::HasSubstr;

class TunedCalls : public WithFakeDriver {
 protected:
  TunedCalls() {
    devices.run = [this](const FakeLaunch& launch) { block = launch.config.blockDimX; };
  }

  static Call shift(const std::vector<AxisValue>& values = {}) {
    return Package::open(KERNPACK_SOURCE "/tests/compatibility/tuned.kernpack")
        .call("shift", values);
  }

  unsigned block_for(const Call& call, int rows, int width, size_t offset = 0) {
    call(nullptr, &numbers.at(offset), numbers.data(), rows, width, static_cast<long long>(width));
    return block;
  }

  std::string reason_for(const Call& call, int rows, int width) {
    return call.choice(numbers.data(), numbers.data(), rows, width, 0LL).reason;
  }

  /// Lays a table for the default over the package's.
  void use_tree(const std::string& tree) {
    const std::string stored =
        detail::read_file(KERNPACK_SOURCE "/tests/compatibility/tuned_site.tuning");
    const size_t start = stored.find("tuned.shift|9.0 X|table|");
    std::string lines;
    for (detail::TuningLines line(std::string_view(stored).substr(start), ""); line.next();) {
      if (line.fields[2] != "table") continue;
      const std::string text =
          detail::concat("tuned.shift|9.0 X|table|", line.fields[3], '|', tree, "|-");
      lines += detail::concat(text, '|', detail::line_checksum(text), '\n');
    }
    detail::write_file(path("site"), lines);
    set("KERNPACK_TUNING", path("site"));
  }

  alignas(256) std::array<float, 512> numbers = {};
  unsigned block = 0;
};

TEST_F(TunedCalls, TakeTheTablesWinnerWithoutALink) {
  set("KERNPACK_NO_LINK", "1");
  const Call call = shift();
  EXPECT_EQ(block_for(call, 1, 128), 32U);
  EXPECT_EQ(block_for(call, 400, 1024), 256U);
  EXPECT_THAT(reason_for(call, 400, 1024),
              HasSubstr("the table for 9.0 X in the package chose it"));
}

TEST_F(TunedCalls, TakeTheDefaultWhereTheTableDoesNotServe) {
  const Call call = shift();
  EXPECT_EQ(block_for(call, 801, 1024), 128U);
  EXPECT_THAT(reason_for(call, 801, 1024), HasSubstr("far from these sizes, since rows >= 801"));
  EXPECT_EQ(block_for(shift({{"items", 4}}), 1, 128), 128U);
  // From here on the winner would need more shared memory than the device has.
  EXPECT_EQ(block_for(call, 400, 2000), 256U);
  EXPECT_EQ(block_for(call, 400, 2004), 128U);
  EXPECT_THAT(reason_for(call, 400, 2004), HasSubstr("cannot take this call"));
  use_fake_device(1);
  EXPECT_EQ(block_for(call, 1, 128), 128U);
  EXPECT_THAT(reason_for(call, 1, 128), HasSubstr("the default; no table serves it here"));
}

TEST_F(TunedCalls, AMisalignedArrayGetsAVariantThatCanTakeIt) {
  const CallChoice choice = shift().choice(&numbers[2], numbers.data(), 400, 1024, 1024LL);
  EXPECT_EQ(choice.kernel.choice().values.at("items"), "2");
  EXPECT_EQ(choice.config.block.x, 256);
}

TEST_F(TunedCalls, RefuseATreeThatIsNoTree) {
  for (const char* tree :
       {"rows<4 default", "default far", "rows<x default far", "multiprocessors<4 far far"}) {
    use_tree(tree);
    EXPECT_THAT([&] { block_for(shift(), 1, 128); }, is_refused("site:1: its table is no tree"))
        << tree;
  }
  use_tree("rows<4 width<9 far default far");
  EXPECT_THAT(reason_for(shift(), 1, 128), HasSubstr("site has none faster"));
}

TEST_F(TunedCalls, AreRecordedOnceForEachSizeAndAlignment) {
  const auto recorded = [&](std::string_view ending) {
    return std::ranges::count(detail::folder_entries(path("run")), ending, detail::ending_of);
  };
  block_for(shift(), 1, 128);
  EXPECT_FALSE(detail::file_status(path("run")));

  configure({.record = path("run"), .record_data = 1100});
  numbers[0] = 7;
  const Call call = shift();
  for (int i = 0; i < 3; ++i) block_for(call, 1, 128);
  EXPECT_EQ(recorded(".call"), 1);
  EXPECT_EQ(recorded(".kernel"), 1);
  block_for(call, 1, 128, 4);
  block_for(call, 2, 128);
  EXPECT_EQ(recorded(".call"), 3);
  configure({});

  // Only the first array fits into half of the room.
  ASSERT_EQ(recorded(".data"), 1);
  const auto names = detail::folder_entries(path("run"));
  const std::string name = *std::ranges::find(names, ".data", detail::ending_of);
  EXPECT_THAT(name, testing::EndsWith(".x.data"));
  EXPECT_EQ(detail::read_file(path("run") + '/' + name),
            std::string_view(reinterpret_cast<const char*>(numbers.data()), 128 * sizeof(float)));
}

}  // namespace
