// Callers' code in open slots.
#include <fixture/kernels.hpp>

#include "runtime/fake_driver.hpp"

namespace {

using namespace kernpack;
using testing::HasSubstr;

class CallersCode : public WithFakeDriver {
 protected:
  Kernel with(const Code& code) const {
    return package.kernel("scale", {{"type", "f32"}}, {.slots = {{"op", code}}});
  }
  /// For a device newer than nvJitLink, the link stops at PTX.
  std::string ptx_with(const Code& code) const { return with(code).link_for({13, 0}); }

  static Code adding(int amount) {
    return Code::source(
        "__device__ float f(float x) { return x + " + std::to_string(amount) + "; }", "f");
  }

  Package package = fresh();
};

TEST_F(CallersCode, SourceAndIrAreInlined) {
  const Code own =
      Code::source("template <> __device__ float fixture::op<float>(float x) { return 3 * x; }");
  for (const Code& code :
       {own, Code::file(fixture_file("triple.ltoir")), Code::file(fixture_file("triple.fatbin"))}) {
    EXPECT_THAT(ptx_with(code),
                testing::AllOf(HasSubstr("0f40400000"), testing::Not(HasSubstr("call"))));
  }
  EXPECT_THAT(ptx_with(Code::file(fixture_file("named.ltoir"), "halve")),
              testing::AllOf(HasSubstr("0f3F000000"), testing::Not(HasSubstr("call"))));
}

TEST_F(CallersCode, PtxJoinsAKernelThatWentThroughLto) {
  EXPECT_EQ(with(Code::file(fixture_file("named.ptx"), "halve")).choice().route, Route::lto);
}

TEST_F(CallersCode, ATypedLauncherLeavesTheSlotsAxisUnset) {
  EXPECT_THAT(
      fixture::scale<float>({.op = unset}, {.slots = {{"op", adding(8)}}}).link_for({13, 0}),
      HasSubstr("0f41000000"));
  EXPECT_THAT([] { return fixture::scale<float>({.op = unset}); },
              is_refused("needs a value for axis 'op'"));
}

TEST_F(CallersCode, AWrongPrototypeIsRefusedInEachForm) {
  EXPECT_THAT([&] { launch(with(Code::source("__device__ int f(float) { return 0; }", "f"))); },
              fails_with(ErrorCode::compile_failed, "with the signature float(float)"));
  for (const char* file : {"named.ltoir", "named.ptx", "named.fatbin"}) {
    EXPECT_THAT([&] { launch(with(Code::file(fixture_file(file), "too_wide"))); },
                is_refused("in bytes it is 8(8), not 4(4)"))
        << file;
    EXPECT_THAT([&] { launch(with(Code::file(fixture_file(file), "absent"))); },
                is_refused("does not define the device function 'absent'"))
        << file;
  }
}

TEST_F(CallersCode, ThatDoesNotDefineTheSlotIsRefusedByName) {
  EXPECT_THAT([&] { launch(with(Code::source("__device__ float other(float x) { return x; }"))); },
              testing::ThrowsMessage<Error>(HasSubstr("fixture::op<float>")));
  EXPECT_THAT([&] { launch(with(Code::file(fixture_file("ready.ltoir")))); },
              is_refused("fixture::op<float>"));
}

TEST_F(CallersCode, ACompileErrorHasTheCallersOwnLine) {
  EXPECT_THAT([&] { launch(with(Code::source("\nnonsense;"))); },
              fails_with(ErrorCode::compile_failed, "<code for slot op>(2)"));
}

TEST_F(CallersCode, ThatIsNotWhatItClaimsIsRefusedAtOnce) {
  const std::string fatbin = detail::read_file(fixture_file("triple.fatbin"));
  EXPECT_THAT([&] { return Code::fatbin(fatbin.substr(0, 200)); }, is_refused("cut short"));
  EXPECT_THAT([] { return Code::ptx("hello"); }, is_refused("no PTX"));
  EXPECT_THAT([] { return Code::file("a.txt"); }, is_refused("it is no .cu"));
  EXPECT_THAT([&] { launch(with(Code::ltoir("not IR at all"))); },
              fails_with(ErrorCode::link_failed, ""));
}

TEST_F(CallersCode, GoesOnlyIntoOpenSlots) {
  EXPECT_THAT([&] { return package.kernel("tight", {}, {.slots = {{"heavy", adding(1)}}}); },
              is_refused("unknown open slot 'heavy'"));
}

TEST_F(CallersCode, AsATemporaryIsLinkedOnceAndReleasedWithThePackage) {
  set("KERNPACK_CACHE_SIZE", "0");
  for (int call = 0; call < 6; ++call) launch(with(adding(call % 2)));
  EXPECT_EQ(links(), 2U);
  EXPECT_EQ(devices.loaded, 2);
  package = fresh();
  EXPECT_EQ(devices.loaded, 0);
}

TEST_F(CallersCode, OutlastsThePackagesLatestLinksOnlyIfItIsKept) {
  set("KERNPACK_CACHE_SIZE", "0");
  launch(with(adding(-1)));
  const Code kept = adding(-1);
  launch(with(kept));
  launch(with(adding(-2)));
  for (int amount = 0; amount < 64; ++amount) static_cast<void>(with(adding(amount)));
  EXPECT_EQ(devices.loaded, 1);
  launch(with(kept));
  EXPECT_EQ(links(), 2U);
}

TEST_F(CallersCode, IsCachedOnDiskByItsTextFlagsAndHeaders) {
  const auto route_with = [&](const char* flag, const char* header) {
    package = fresh();
    return with(Code::source("#include <a.h>\n__device__ float f(float x) { return x + A + B; }",
                             "f", {{flag}, {{"a.h", header}}}))
        .choice()
        .route;
  };
  EXPECT_EQ(route_with("-DB=1", "#define A 1"), Route::lto);
  EXPECT_EQ(route_with("-DB=1", "#define A 1"), Route::cache);
  EXPECT_EQ(route_with("-DB=2", "#define A 1"), Route::lto);
  EXPECT_EQ(route_with("-DB=1", "#define A 2"), Route::lto);
}

}  // namespace
