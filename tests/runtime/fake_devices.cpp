#include "runtime/fake_devices.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <span>
#include <utility>

#include "access.hpp"
#include "code/elf.hpp"
#include "nvidia/library_search.hpp"

namespace {

using kernpack::detail::Cubin;
using kernpack::detail::CubinSymbol;

FakeDevices* fake = nullptr;
thread_local int current = 0;

/// A CUkernel, and a CUfunction too.
struct FakeKernel {
  struct FakeLibrary* library;
  std::string name;
};

struct FakeLibrary {
  std::string code;
  Cubin cubin = kernpack::detail::read_cubin(code);
  std::deque<FakeKernel> kernels = {};
  std::mutex mutex = {};
  /// Each device has its own. They begin as zeros, whatever their initial values.
  std::map<std::pair<int, std::string>, std::vector<char>> variables = {};

  std::vector<char>* variable(const std::string& name) {
    const auto symbol = std::ranges::find(cubin.symbols, name, &CubinSymbol::name);
    if (symbol == cubin.symbols.end()) return nullptr;
    const std::scoped_lock lock(mutex);
    return &variables.try_emplace({current, name}, symbol->size).first->second;
  }
};

struct FakeLink {
  kernpack::Linker linker;
  std::string cubin = {};
};

/// The driver has a linker of its own, whatever a test hides from the runtime.
const kernpack::detail::NvidiaLibrary& real_linker() {
  static const auto* const library = new kernpack::detail::NvidiaLibrary(
      kernpack::detail::find_nvjitlink(kernpack::detail::own_toolkit(), "").value());
  return *library;
}

template <class T, class Value>
CUresult give(T* to, Value value) {
  ++fake->calls;
  *to = value;
  return CUDA_SUCCESS;
}

CUcontext context_of(int device) { return reinterpret_cast<CUcontext>(std::intptr_t{device} + 1); }

CUresult load(CUlibrary* library, const void* code, CUjit_option* /*options*/, void** /*values*/,
              unsigned /*count*/, CUlibraryOption* /*library_options*/, void** /*library_values*/,
              unsigned /*library_count*/) {
  if (const CUresult result = fake->on_load(); result != CUDA_SUCCESS) return result;
  Elf64_Ehdr header;
  std::memcpy(&header, code, sizeof header);
  const size_t size = std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                               header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
  ++fake->loaded;
  return give(library,
              reinterpret_cast<CUlibrary>(new FakeLibrary{{static_cast<const char*>(code), size}}));
}

CUresult launch_kernel(const CUlaunchConfig* config, CUfunction function, void** arguments,
                       void** /*extra*/) {
  if (const CUresult result = fake->on_launch(*config); result != CUDA_SUCCESS) return result;
  const FakeKernel& kernel = *reinterpret_cast<FakeKernel*>(function);
  FakeLaunch launch{
      kernel.name, *config,
      arguments,   current,
      {},          [&](const std::string& name) {
                      return kernel.library->variable(name)->data(); }};
  launch.code = kernel.library->code;
  for (const CUlaunchAttribute& each : std::span(config->attrs, config->numAttrs)) {
    if (each.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      launch.cluster = {each.value.clusterDim.x, each.value.clusterDim.y, each.value.clusterDim.z};
  }
  const auto& limits = fake->attributes;
  const bool large_clusters = limits[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED] != 0;
  if (launch.cluster[0] * launch.cluster[1] * launch.cluster[2] > (large_clusters ? 16U : 8U))
    return CUDA_ERROR_INVALID_CLUSTER_SIZE;
  if (std::cmp_greater(config->sharedMemBytes,
                       limits[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES].load()))
    return CUDA_ERROR_INVALID_VALUE;
  fake->launch_attributes = config->numAttrs;
  fake->launched_code = kernel.library->cubin.architecture.number;
  ++fake->launches;
  fake->run(launch);
  return CUDA_SUCCESS;
}

CUresult set_attribute(CUfunction_attribute name, int value) {
  if (name == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
      value > FakeDevices::max_shared_memory)
    return CUDA_ERROR_INVALID_VALUE;
  return give(&fake->attributes.at(name), value);
}

void add_memory(kernpack::detail::Driver& table) {
  table.library_get_global = [](CUdeviceptr* address, size_t* size, CUlibrary library,
                                const char* name) {
    std::vector<char>* const bytes = reinterpret_cast<FakeLibrary*>(library)->variable(name);
    if (bytes == nullptr) return CUDA_ERROR_NOT_FOUND;
    *size = bytes->size();
    return give(address, reinterpret_cast<CUdeviceptr>(bytes->data()));
  };
  table.copy_to_host = [](void* to, CUdeviceptr from, size_t size, CUstream) {
    std::memcpy(to, reinterpret_cast<const void*>(from), size);
    fake->after_read();
    return CUDA_SUCCESS;
  };
  table.copy_to_device = [](CUdeviceptr to, const void* from, size_t size, CUstream) {
    std::memcpy(reinterpret_cast<void*>(to), from, size);
    return CUDA_SUCCESS;
  };
  table.stream_synchronize = [](CUstream) { return CUDA_SUCCESS; };
  table.stream_is_capturing = [](CUstream, CUstreamCaptureStatus* status) {
    return give(status, CU_STREAM_CAPTURE_STATUS_NONE);
  };
}

/// A tensor map holds its address, its lengths, its first stride and its box, as they were given.
void add_scratch_and_tensor_maps(kernpack::detail::Driver& table) {
  table.pool_create = [](CUmemoryPool* pool, const CUmemPoolProps*) {
    return give(pool, reinterpret_cast<CUmemoryPool>(fake));
  };
  table.pool_set_attribute = [](CUmemoryPool, CUmemPool_attribute, void*) { return CUDA_SUCCESS; };
  table.allocate_async = [](CUdeviceptr* address, size_t size, CUmemoryPool, CUstream) {
    fake->scratch_bytes += size;
    return give(address, CUdeviceptr{size});
  };
  table.free_async = [](CUdeviceptr address, CUstream) {
    fake->scratch_bytes -= address;
    return CUDA_SUCCESS;
  };
  table.encode_tensor_map = [](CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                               void* address, const cuuint64_t* lengths, const cuuint64_t* strides,
                               const cuuint32_t* box, const cuuint32_t*, CUtensorMapInterleave,
                               CUtensorMapSwizzle swizzle, CUtensorMapL2promotion,
                               CUtensorMapFloatOOBfill fill) {
    if (rank != 2 || lengths[0] == 0 || lengths[1] == 0) return CUDA_ERROR_INVALID_VALUE;
    return give(map, CUtensorMap{{reinterpret_cast<cuuint64_t>(address), lengths[0], lengths[1],
                                  strides[0], box[0], box[1], type, swizzle, fill}});
  };
}

void add_linker(kernpack::detail::Driver& table) {
  table.link_create = [](unsigned count, CUjit_option* names, void** values, CUlinkState* state) {
    const auto target = reinterpret_cast<std::uintptr_t>(
        values[std::find(names, names + count, CU_JIT_TARGET) - names]);
    using Kind = kernpack::Architecture::Kind;
    const kernpack::Architecture architecture{static_cast<int>(target & 0xffffU),
                                              target > 0xffffU ? Kind::specific : Kind::plain};
    return give(state, reinterpret_cast<CUlinkState>(new FakeLink{kernpack::detail::Access::linker(
                           {.architecture = architecture, .no_cache = true}, &real_linker())}));
  };
  table.link_add = [](CUlinkState state, CUjitInputType type, void* bytes, size_t size,
                      const char* name, unsigned, CUjit_option*, void**) {
    reinterpret_cast<FakeLink*>(state)->linker.add(
        type == CU_JIT_INPUT_PTX     ? kernpack::InputKind::ptx
        : type == CU_JIT_INPUT_CUBIN ? kernpack::InputKind::cubin
                                     : kernpack::InputKind::fatbin,
        {static_cast<const char*>(bytes), size}, name);
    return CUDA_SUCCESS;
  };
  table.link_complete = [](CUlinkState state, void** cubin, size_t* size) {
    FakeLink& link = *reinterpret_cast<FakeLink*>(state);
    try {
      link.cubin = link.linker.cubin();
    } catch (const kernpack::Error&) {
      return CUDA_ERROR_INVALID_PTX;
    }
    *size = link.cubin.size();
    return give(cubin, link.cubin.data());
  };
  table.link_destroy = [](CUlinkState state) {
    delete reinterpret_cast<FakeLink*>(state);
    return CUDA_SUCCESS;
  };
}

kernpack::detail::Driver fake_table() {
  kernpack::detail::Driver table;
  add_memory(table);
  add_scratch_and_tensor_maps(table);
  add_linker(table);
  table.primary_context_retain = [](CUcontext* context, CUdevice device) {
    ++fake->retained;
    return give(context, context_of(device));
  };
  table.primary_context_release = [](CUdevice) {
    --fake->retained;
    return CUDA_SUCCESS;
  };
  table.get_version = [](int* version) { return give(version, fake->version); };
  table.get_error_name = [](CUresult, const char** name) { return give(name, "CUDA_ERROR"); };
  table.get_error_string = [](CUresult, const char** text) { return give(text, "injected fault"); };
  table.device_get_name = [](char* name, int, CUdevice) { return give(name, 'X'); };
  table.device_get_attribute = [](int* value, CUdevice_attribute name, CUdevice device) {
    const auto capability = fake->capabilities.at(device);
    if (name == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
      return give(value, FakeDevices::multiprocessors);
    if (name == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
      return give(value, FakeDevices::max_shared_memory);
    return give(value, name == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? capability.major
                                                                            : capability.minor);
  };
  table.context_get_device = [](CUdevice* device) { return give(device, current); };
  table.context_get_current = [](CUcontext* context) { return give(context, context_of(current)); };
  table.stream_get_context = [](CUstream, CUcontext* context) {
    return give(context, context_of(current));
  };
  table.context_set_current = [](CUcontext context) {
    current = static_cast<int>(reinterpret_cast<std::intptr_t>(context) - 1);
    return CUDA_SUCCESS;
  };
  table.init = [](unsigned) { return CUDA_SUCCESS; };
  table.device_get_count = [](int* count) {
    return give(count, static_cast<int>(fake->capabilities.size()));
  };
  table.function_load = [](CUfunction) { return CUDA_SUCCESS; };
  table.kernel_get_parameter = [](CUkernel, size_t, size_t*, size_t*) {
    return CUDA_ERROR_NOT_SUPPORTED;
  };
  table.occupancy = [](int* blocks, CUfunction, int threads, size_t) {
    return give(blocks, 2048 / threads);
  };
  table.exchange_capture_mode = [](CUstreamCaptureMode*) { return CUDA_SUCCESS; };
  table.library_load = load;
  table.library_unload = [](CUlibrary library) {
    --fake->loaded;
    delete reinterpret_cast<FakeLibrary*>(library);
    return CUDA_SUCCESS;
  };
  table.library_get_kernel = [](CUkernel* kernel, CUlibrary library, const char* name) {
    FakeLibrary& own = *reinterpret_cast<FakeLibrary*>(library);
    if (!own.cubin.defines(name, CubinSymbol::Kind::kernel)) return CUDA_ERROR_NOT_FOUND;
    return give(kernel,
                reinterpret_cast<CUkernel>(&own.kernels.emplace_back(FakeKernel{&own, name})));
  };
  table.launch = launch_kernel;
  table.kernel_get_attribute = [](int* value, CUfunction_attribute name, CUkernel, CUdevice) {
    return give(value, fake->attributes.at(name).load());
  };
  table.kernel_set_attribute = [](CUfunction_attribute name, int value, CUkernel, CUdevice) {
    return set_attribute(name, value);
  };
  table.kernel_get_function = [](CUfunction* function, CUkernel kernel) {
    return give(function, reinterpret_cast<CUfunction>(kernel));
  };
  table.function_get_attribute = [](int* value, CUfunction_attribute name, CUfunction) {
    return give(value, fake->attributes.at(name).load());
  };
  table.function_set_attribute = [](CUfunction, CUfunction_attribute name, int value) {
    return set_attribute(name, value);
  };
  return table;
}

}  // namespace

const kernpack::detail::Driver& driver_of(FakeDevices& devices) {
  static const kernpack::detail::Driver table = fake_table();
  fake = &devices;
  use_fake_device(0);
  devices.attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = 48 << 10;
  devices.attributes[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024;
  return table;
}

void use_fake_device(int device) { current = device; }
