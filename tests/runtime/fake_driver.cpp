#include "runtime/fake_driver.hpp"

#include <elf.h>

#include <cstring>

#include "base/background.hpp"
#include "code/elf.hpp"

namespace {

using kernpack::detail::Cubin;
using kernpack::detail::CubinSymbol;

FakeDevices* fake = nullptr;
thread_local int current = 0;

template <class T, class Value>
CUresult give(T* to, Value value) {
  ++fake->calls;
  *to = value;
  return CUDA_SUCCESS;
}

CUresult load(CUlibrary* library, const void* code, CUjit_option* /*options*/, void** /*values*/,
              unsigned /*count*/, CUlibraryOption* /*library_options*/, void** /*library_values*/,
              unsigned /*library_count*/) {
  if (const CUresult result = fake->on_load(); result != CUDA_SUCCESS) return result;
  Elf64_Ehdr header;
  std::memcpy(&header, code, sizeof header);
  const size_t size = std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                               header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
  ++fake->loaded;
  return give(library, reinterpret_cast<CUlibrary>(new Cubin(
                           kernpack::detail::read_cubin({static_cast<const char*>(code), size}))));
}

kernpack::detail::Driver fake_table() {
  kernpack::detail::Driver table;
  table.get_version = [](int* version) { return give(version, fake->version); };
  table.get_error_name = [](CUresult, const char** name) { return give(name, "CUDA_ERROR"); };
  table.get_error_string = [](CUresult, const char** text) { return give(text, "injected fault"); };
  table.device_get_name = [](char* name, int, CUdevice) { return give(name, 'X'); };
  table.device_get_attribute = [](int* value, CUdevice_attribute name, CUdevice device) {
    const auto capability = fake->capabilities.at(device);
    return give(value, name == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? capability.major
                                                                            : capability.minor);
  };
  table.context_get_device = [](CUdevice* device) { return give(device, current); };
  table.context_get_current = [](CUcontext* context) { return give(context, nullptr); };
  table.context_set_current = [](CUcontext) { return CUDA_SUCCESS; };
  table.exchange_capture_mode = [](CUstreamCaptureMode*) { return CUDA_SUCCESS; };
  table.library_load = load;
  table.library_unload = [](CUlibrary library) {
    --fake->loaded;
    delete reinterpret_cast<Cubin*>(library);
    return CUDA_SUCCESS;
  };
  table.library_get_kernel = [](CUkernel* kernel, CUlibrary library, const char* name) {
    if (!reinterpret_cast<Cubin*>(library)->defines(name, CubinSymbol::Kind::kernel))
      return CUDA_ERROR_NOT_FOUND;
    return give(kernel, reinterpret_cast<CUkernel>(library));
  };
  table.launch = [](const CUlaunchConfig* config, CUfunction function, void**, void**) {
    if (const CUresult result = fake->on_launch(*config); result != CUDA_SUCCESS) return result;
    fake->launch_attributes = config->numAttrs;
    fake->launched_code = reinterpret_cast<Cubin*>(function)->architecture.number;
    ++fake->launches;
    return CUDA_SUCCESS;
  };
  table.kernel_get_attribute = [](int* value, CUfunction_attribute name, CUkernel, CUdevice) {
    return give(value, fake->attributes.at(name).load());
  };
  table.kernel_set_attribute = [](CUfunction_attribute name, int value, CUkernel, CUdevice) {
    return give(&fake->attributes.at(name), value);
  };
  table.kernel_get_function = [](CUfunction* function, CUkernel kernel) {
    return give(function, reinterpret_cast<CUfunction>(kernel));
  };
  table.function_get_attribute = [](int* value, CUfunction_attribute name, CUfunction) {
    return give(value, fake->attributes.at(name).load());
  };
  table.link_create = [](unsigned, CUjit_option*, void**, CUlinkState*) {
    return CUDA_ERROR_NOT_SUPPORTED;
  };
  return table;
}

}  // namespace

WithFakeDriver::WithFakeDriver() {
  static const kernpack::detail::Driver table = fake_table();
  fake = &devices;
  use_device(0);
  kernpack::detail::replace_driver(&table);
}

WithFakeDriver::~WithFakeDriver() {
  // A background task may still be letting go of its kernel.
  kernpack::detail::wait_for_background();
  kernpack::set_log_callback({});
  kernpack::detail::replace_driver(nullptr);
}

void WithFakeDriver::use_device(int device) { current = device; }
