// Each route, and each form of a caller's code, gives a kernel that computes the right result.
#include <thread>

#include <kernpack/linker.hpp>

#include "gpu/on_gpu.hpp"

using kernpack::Code;
using kernpack::Form;
using kernpack::Route;
using Routes = OnGpu;

extern "C" int run_c_program(const char* package, float* value);

TEST_F(Routes, LtoAndThenTheDiskCache) {
  for (const Route route : {Route::lto, Route::cache}) {
    const auto scale = doubling();
    EXPECT_EQ(apply(scale, 4), -8);
    EXPECT_EQ(scale.choice().route, route);
  }
}

TEST_F(Routes, APrelinkedKernelNeedsNoLinker) {
  if (!hopper) GTEST_SKIP() << "the fixture is prelinked for 9.0";
  set("KERNPACK_NVJITLINK", "none");
  set("KERNPACK_NO_LINK", "1");
  const auto scale = fresh().kernel("scale", {{"type", "f32"}, {"factor", 5}, {"op", "negate"}});
  EXPECT_EQ(apply(scale, 4), -20);
  EXPECT_EQ(scale.choice().route, Route::prelinked);
}

TEST_F(Routes, PtxAndCubinsLinkThroughNvJitLinkAndThroughTheDriverAlone) {
  set("KERNPACK_CACHE_SIZE", "0");
  for (const Route route : {Route::nvjitlink, Route::driver}) {
    if (route == Route::driver) set("KERNPACK_NVJITLINK", "none");
    for (const Form form : {Form::ptx, Form::cubin}) {
      if (form == Form::cubin && !hopper) continue;
      const auto scale = doubling({.form = form});
      EXPECT_EQ(apply(scale, 4), -8);
      EXPECT_EQ(scale.choice().route, route);
      EXPECT_EQ(scale.choice().form, form);
    }
  }
}

TEST_F(Routes, AHeavySlotFitsItsCallersRegistersOnEveryRoute) {
  set("KERNPACK_CACHE_SIZE", "0");
  const auto run = [](const kernpack::KernelOptions& options) {
    const Mapped<float> values(65, 2);
    const auto tight = fresh().kernel("tight", {}, options);
    tight.launch({.grid = 1, .block = 1024}, values.get());
    tight.check();
    EXPECT_EQ(values[64], 256);
    EXPECT_LE(tight.attributes().registers, 32);
  };
  run({});
  run({.form = Form::ptx});
  set("KERNPACK_NVJITLINK", "none");
  run({});
}

TEST_F(Routes, CallersCodeRunsInEachForm) {
  const auto with = [](const Code& code) { return apply(doubling({.slots = {{"op", code}}}), 4); };
  EXPECT_EQ(with(Code::source("__device__ float mine(float x) { return x + 1; }", "mine")), 10);
  for (const std::string ending : {".ltoir", ".ptx", ".fatbin"}) {
    EXPECT_EQ(with(Code::file(fixture_file("triple" + ending))), 24) << ending;
    EXPECT_EQ(with(Code::file(fixture_file("named" + ending), "halve")), 4) << ending;
  }
}

TEST_F(Routes, CallersSourceAndPtxNeedNoNvJitLink) {
  set("KERNPACK_NVJITLINK", "none");
  const auto with = [](const Code& code) { return apply(doubling({.slots = {{"op", code}}}), 4); };
  EXPECT_EQ(with(Code::source("__device__ float mine(float x) { return x + 1; }", "mine")), 10);
  EXPECT_EQ(with(Code::file(fixture_file("triple.ptx"))), 24);
}

TEST_F(Routes, AnInstantStartIsFollowedByTheLtoKernel) {
  if (!hopper) GTEST_SKIP() << "the fixture has cubins for 9.0";
  const auto package = fresh();
  const auto look_up = [&] {
    return package.kernel("scale", {{"type", "f32"}, {"op", "keep"}}, {.instant_start = true});
  };
  const auto quick = look_up();
  EXPECT_EQ(quick.choice().form, Form::cubin);
  EXPECT_EQ(apply(quick, 4), 12);
  for (int i = 0; i < 2000 && look_up().choice().form != Form::lto; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  EXPECT_EQ(look_up().choice().form, Form::lto);
  EXPECT_EQ(apply(look_up(), 4), 12);
  EXPECT_EQ(quick.choice().form, Form::cubin);
}

TEST_F(Routes, ThePublicLinkersTwoBackEndsGiveCodeThatRuns) {
  for (const auto back_end : {kernpack::LinkBackEnd::nvjitlink, kernpack::LinkBackEnd::driver}) {
    kernpack::Linker linker({.architecture = {kernpack::Capability::current().number()},
                             .back_end = back_end,
                             .max_registers = 32,
                             .opt = 2});
    const std::string cubin = linker.add_file(fixture_file("ready.ptx")).cubin();
    cudaLibrary_t library = nullptr;
    cudaKernel_t kernel = nullptr;
    ASSERT_EQ(cudaLibraryLoadData(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
              cudaSuccess);
    ASSERT_EQ(cudaLibraryGetKernel(&kernel, library, "fill"), cudaSuccess);
    const Mapped<int> values(1);
    int* address = values.get();
    short value = 7;
    void* arguments[] = {static_cast<void*>(&address), &value};
    EXPECT_EQ(cudaLaunchKernel(kernel, 1, 1, arguments, 0, nullptr), cudaSuccess);
    cudaDeviceSynchronize();
    EXPECT_EQ(values[0], 7);
  }
}

TEST_F(Routes, ACProgramLaunches) {
  const Mapped<float> value(1, 4);
  EXPECT_EQ(run_c_program(fixture_file("fixture.kernpack").c_str(), value.get()), 0);
  EXPECT_EQ(value[0], 10);
}
