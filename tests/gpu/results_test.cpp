// What plain CUDA gives, and a package could lose.
#include "gpu/on_gpu.hpp"
#include "nvidia/driver.hpp"

extern "C" int launch_from_c_on_the_threads_stream(const char* path);

namespace {

using kernpack::Form;

class Results : public OnGpu {
 protected:
  static kernpack::Package open(const std::string& name) {
    return kernpack::Package::open(fixture_file(name + ".kernpack"));
  }

  template <class Function>
  static Function* driver_function(const char* name) {
    using namespace kernpack::detail;
    return reinterpret_cast<Function*>(library_symbol(open_library("libcuda.so.1"), name));
  }

  /// Captures what `launch` puts on the stream, and runs that.
  template <class Launch>
  static void run_captured(cudaStream_t stream, const Launch& launch) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    launch();
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    size_t nodes = 0;
    cudaGraphGetNodes(graph, nullptr, &nodes);
    EXPECT_EQ(nodes, 1U);
    ASSERT_EQ(cudaGraphInstantiate(&runnable, graph, 0), cudaSuccess);
    cudaGraphLaunch(runnable, stream);
    EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
  }
};

TEST_F(Results, KernelsShareStateAndVirtualFunctionsWithoutBeingAsked) {
  for (const Form form : {Form::lto, Form::ptx}) {
    const auto package = open("older");
    const auto kernel = [&](const char* name) { return package.kernel(name, {}, {.form = form}); };
    const Mapped<int> out(2);
    const Mapped<void*> shape(1);
    // A call that LTO has lost could hang the device.
    ASSERT_THAT(kernel("measure").link_for(kernpack::Capability::current()),
                testing::HasSubstr("Square4area"));
    kernel("update").launch({});
    kernel("report").launch({}, &out[0]);
    kernel("create").launch({}, shape.get());
    kernel("measure").launch({}, shape.get(), &out[1]);
    kernel("measure").check();
    EXPECT_EQ(out[0], 42);
    EXPECT_EQ(out[1], 36);
  }
}

TEST_F(Results, PtxVersionIsTheArchitectureThatWasCompiled) {
  for (const Form form : {Form::lto, Form::ptx}) {
    const auto kernel = open("older").kernel("update", {}, {.form = form});
    cudaFuncAttributes attributes = {};
    ASSERT_EQ(cudaFuncGetAttributes(&attributes, kernel.handle()), cudaSuccess);
    EXPECT_EQ(attributes.ptxVersion, kernel.choice().architecture.number);
    EXPECT_EQ(attributes.binaryVersion, kernpack::Capability::current().number());
  }
}

TEST_F(Results, ABodyReadsThroughATensorMap) {
  if (!hopper) GTEST_SKIP() << "the fixture's kernel is for 9.0";
  void* data = nullptr;
  const std::array<int, 64> values = {0, 0, 0, 42};
  ASSERT_EQ(cudaMalloc(&data, sizeof values), cudaSuccess);
  cudaMemcpy(data, values.data(), sizeof values, cudaMemcpyHostToDevice);
  CUtensorMap map;
  const cuuint64_t size = values.size();
  const cuuint32_t box = values.size();
  const cuuint32_t step = 1;
  ASSERT_EQ(
      driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled")(
          &map, CU_TENSOR_MAP_DATA_TYPE_INT32, 1, data, &size, &size, &box, &step, {}, {}, {}, {}),
      CUDA_SUCCESS);
  for (const Form form : {Form::lto, Form::ptx, Form::cubin}) {
    const Mapped<int> out(1);
    const auto kernel = open("newer").kernel("load_tile", {}, {.form = form});
    kernel.launch({}, map, out.get());
    kernel.check();
    EXPECT_EQ(out[0], 42);
  }
}

TEST_F(Results, AKernelsOwnLargeClusterLaunchesUnderCaptureToo) {
  if (!hopper) GTEST_SKIP() << "the fixture's kernel is for 9.0";
  const Mapped<int> size(2);
  const auto direct = open("newer").kernel("wide_cluster");
  direct.launch({.grid = 16}, &size[0]);
  direct.check();
  const auto captured = open("newer").kernel("wide_cluster");
  run_captured(cudaStreamPerThread,
               [&] { captured.launch({.grid = 16, .stream = cudaStreamPerThread}, &size[1]); });
  EXPECT_EQ(size[0], 16);
  EXPECT_EQ(size[1], 16);
}

TEST_F(Results, ALimitOnSharedMemoryThatWasLoweredIsRaisedAgain) {
  constexpr int count = 15 << 10;
  constexpr auto limit = cudaFuncAttributeMaxDynamicSharedMemorySize;
  const Mapped<int> values(count);
  const auto reverse = fresh().kernel("reverse");
  const auto launch = [&] {
    reverse.launch({.block = 256, .shared_memory = count * sizeof(int)}, values.get(), count);
    reverse.check();
  };
  values[0] = 7;
  launch();
  ASSERT_EQ(cudaKernelSetAttributeForDevice(reverse.handle(), limit, 1024, 0), cudaSuccess);
  launch();
  ASSERT_EQ(cudaFuncSetAttribute(reverse.handle(), limit, 1024), cudaSuccess);
  launch();
  EXPECT_EQ(values[count - 1], 7);
}

TEST_F(Results, ErrorsAndGlobalsFollowTheStreamsContext) {
  CUcontext first = nullptr;
  CUcontext second = nullptr;
  CUstream stream = nullptr;
  const auto& driver = kernpack::detail::driver();
  driver.context_get_current(&first);
  ASSERT_EQ(
      driver_function<CUresult(CUcontext*, unsigned, CUdevice)>("cuCtxCreate_v2")(&second, 0, 0),
      CUDA_SUCCESS);
  ASSERT_EQ(driver_function<decltype(cuStreamCreate)>("cuStreamCreate")(&stream, 0), CUDA_SUCCESS);
  driver.context_set_current(first);
  const auto package = fresh();
  const auto add = package.kernel("add");
  add.global<int>("fixture::step").write(3, stream);
  add.launch({.block = 5, .stream = stream});
  EXPECT_EQ(add.global<int>("fixture::total").read(stream), 15);
  EXPECT_EQ(add.global<int>("fixture::total").read(), 0);
  const auto guard = package.kernel("guard");
  guard.launch({.grid = {1, 2}, .block = 32, .stream = stream}, 7, 2.5F);
  EXPECT_THAT([&] { guard.check(stream); }, fails_with(kernpack::ErrorCode::device, "count is 7"));
  driver_function<CUresult(CUcontext)>("cuCtxDestroy_v2")(second);
}

TEST_F(Results, RefusedUnderCaptureANullStreamNamesTheSwitch) {
  const std::string package = fixture_file("fixture.kernpack");
  const auto add = fresh().kernel("add");
  run_captured(cudaStreamPerThread,
               [&] { EXPECT_EQ(launch_from_c_on_the_threads_stream(package.c_str()), 0); });
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal), cudaSuccess);
  EXPECT_THAT([&] { add.launch({}); },
              fails_with(kernpack::ErrorCode::driver, "define KERNPACK_PER_THREAD_DEFAULT_STREAM"));
  cudaStreamEndCapture(cudaStreamPerThread, &graph);
  cudaGetLastError();
}

}  // namespace
