// Opening packages: damaged ones, newer ones, and ones that change under a process.
#include <fstream>

#include <fixture/kernels.hpp>

#include "link/final_link.hpp"
#include "runtime/fake_driver.hpp"

namespace {

using namespace kernpack;
using namespace kernpack::detail;

class Packages : public WithFakeDriver {
 protected:
  /// Everything that one request reads: the identity of its recipe, and its images.
  static std::string contents(std::string_view package) {
    const PackageFile file(package, "test");
    const Request request = parse_request(file.index(), find_kernel(file.index(), "scale"),
                                          {{"type", "f32"}, {"op", "keep"}});
    const auto [rules, query] = with_rules(file, request);
    const Recipe recipe =
        make_recipe(file, request, resolve(rules, query, Architecture{75})).value();
    std::string all = recipe.key.name();
    for (const Ingredient& each : recipe.ingredients)
      all += file.image(*each.section, each.images(Form::lto).Get(0)) +
             file.image(*each.section, each.images(Form::ptx).Get(0));
    return all;
  }

  std::string bytes = read_file(fixture_file("fixture.kernpack"));
};

TEST_F(Packages, OpeningAndLookingUpMakeNoCudaCall) {
  EXPECT_EQ(scale(fresh()).name(), "scale");
  EXPECT_EQ(fixture::scale<float>({.op = fixture::Op::keep}).name(), "scale");
  EXPECT_EQ(devices.calls, 0);
}

TEST_F(Packages, ListTheirKernelsAndAxes) {
  const auto package = Package::from_memory(bytes.data(), bytes.size());
  EXPECT_EQ(package.name(), "fixture");
  EXPECT_THAT(package.kernels(), testing::IsSupersetOf({"scale", "add"}));
  EXPECT_THAT(package.axes("scale").at(1).values, testing::ElementsAre("2", "3", "5"));
}

TEST_F(Packages, OpenAtAnyAlignment) {
  const std::string shifted = ' ' + bytes;
  EXPECT_EQ(contents(std::string_view(shifted).substr(1)), contents(bytes));
}

TEST_F(Packages, TruncatedAtAnyLengthAreRefused) {
  for (size_t size = 0; size < bytes.size(); size += size < 256 ? 1 : 61) {
    ASSERT_THAT([&] { return Package::from_memory(bytes.data(), size); },
                fails_with(ErrorCode::bad_package, ""))
        << size;
  }
}

TEST_F(Packages, WithAFlippedBitAreRefusedOrGiveTheSameKernel) {
  const std::string expected = contents(bytes);
  size_t refused = 0;
  for (size_t bit = 0; bit < bytes.size() * 8; bit += bit < 8 * sizeof(PackageHeader) ? 1 : 1021) {
    const auto flip = [&] { bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ 1 << bit % 8); };
    flip();
    try {
      ASSERT_EQ(contents(bytes), expected) << bit;
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::bad_package) << bit;
      ++refused;
    }
    flip();
  }
  EXPECT_GT(refused, 200U);
}

TEST_F(Packages, OfANewerFormatAreRefusedByName) {
  bytes[offsetof(PackageHeader, version)] = format_version + 1;
  EXPECT_THAT([&] { return contents(bytes); },
              fails_with(ErrorCode::bad_package, "has format version 3"));
}

TEST_F(Packages, ThatAreMissingOrOtherFilesAreNamed) {
  EXPECT_THAT([&] { return Package::open(path("none")); },
              fails_with(ErrorCode::bad_package, "No such file"));
  EXPECT_THAT([&] { return Package::open(folder); },
              fails_with(ErrorCode::bad_package, "is no kernpack package"));
}

TEST_F(Packages, ReplacedWhileOpenKeepWorking) {
  write("p", bytes);
  const auto package = Package::open(path("p"));
  write("p", "something else");
  launch(scale(package));
  EXPECT_EQ(devices.launches, 1);
}

TEST_F(Packages, OverwrittenInPlaceWhileOpenGiveAnError) {
  write("p", bytes);
  const auto package = Package::open(path("p"));
  std::ofstream(path("p")) << "something else";
  EXPECT_THAT([&] { launch(scale(package)); },
              fails_with(ErrorCode::bad_package, "overwritten while open"));
}

TEST_F(Packages, ThatDoNotMatchTheHeaderAreRefused) {
  EXPECT_THAT([&] { open_embedded(bytes.data(), bytes.size(), 1); },
              fails_with(ErrorCode::bad_package, "does not match the header"));
}

}  // namespace
