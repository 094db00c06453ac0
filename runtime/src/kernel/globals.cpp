// The host's side of device variables: listed globals, and the record of a raised error.
#include <kernpack/kernel.hpp>

#include <array>
#include <bit>
#include <cstring>

#include <kernpack/device_error.cuh>

#include "base/text.hpp"
#include "code/glue.hpp"
#include "kernel/instance.hpp"

namespace kernpack {

using namespace detail;

namespace {

using kernpack_device::ErrorRecord;

struct DeviceMemory {
  CUdeviceptr address = 0;
  size_t size = 0;
};

DeviceMemory locate_symbol(const Binding& binding, const std::string& symbol) {
  const RelaxedCapture relaxed;
  DeviceMemory memory;
  const auto find = [&] {
    return driver().library_get_global(&memory.address, &memory.size, binding.library->handle(),
                                       symbol.c_str());
  };
  check(in_live_context(binding.device, find), concat("find the global '", demangle(symbol), "'"));
  return memory;
}

std::string without_blanks(std::string_view name) {
  return replace_all(std::string(name), " ", "");
}

DeviceMemory locate(Instance& instance, std::string_view name, size_t needed) {
  const Binding& binding = instance.bind(current_device());
  std::vector<std::string> names;
  for (const format::Global* global : binding.recipe.globals) {
    names.push_back(global->name()->str());
    if (without_blanks(names.back()) != without_blanks(name)) continue;
    const DeviceMemory memory = locate_symbol(binding, global->symbol()->str());
    if (needed <= memory.size) return memory;
    throw Error(ErrorCode::invalid_argument,
                concat("the global '", name, "' has ", memory.size, " bytes, not ", needed));
  }
  throw Error(ErrorCode::invalid_argument,
              unknown_name("global", name, "for " + instance.description(), names),
              "The host can reach only what the manifest lists under `globals`.");
}

void copy_to_host(void* to, CUdeviceptr from, size_t size, Stream stream) {
  check(driver().copy_to_host(to, from, size, stream), "read a global");
  check(driver().stream_synchronize(stream), "wait for the stream");
}

void copy_to_device(CUdeviceptr to, const void* from, size_t size, Stream stream) {
  check(driver().copy_to_device(to, from, size, stream), "write a global");
  check(driver().stream_synchronize(stream), "wait for the stream");
}

std::string value_text(char kind, unsigned long long bits) {
  if (kind == 'b') return bits != 0 ? "true" : "false";
  if (kind == 'i') return concat(static_cast<long long>(bits));
  if (kind == 'p') return "0x" + hexadecimal(bits);
  if (kind != 'f') return concat(bits);
  std::array<char, 32> digits = {};
  const auto value = std::bit_cast<double>(bits);
  const auto single = static_cast<float>(value);
  // A float's shortest text is shorter than that of the double it was widened to.
  char* const end = digits.data() + digits.size();
  return {digits.data(), single == value ? std::to_chars(digits.data(), end, single).ptr
                                         : std::to_chars(digits.data(), end, value).ptr};
}

DeviceReport report_of(const ErrorRecord& record) {
  DeviceReport report{.message = {record.message, strnlen(record.message, sizeof record.message)},
                      .file = {record.file, strnlen(record.file, sizeof record.file)},
                      .line = record.line,
                      .block = std::to_array(record.block),
                      .thread = std::to_array(record.thread)};
  for (int i = 0; i < ErrorRecord::max_values && record.kinds[i] != 0; ++i) {
    const std::string text = value_text(record.kinds[i], record.values[i]);
    if (const size_t at = report.message.find("{}"); at != std::string::npos) {
      report.message.replace(at, 2, text);
    } else {
      report.message += ' ' + text;
    }
  }
  return report;
}

}  // namespace

void Kernel::read_on(Stream stream, std::string_view name, void* to, std::size_t size) const {
  const StreamContext context(stream);
  copy_to_host(to, locate(*instance_, name, size).address, size, stream);
}

void Kernel::write_on(Stream stream, std::string_view name, const void* from,
                      std::size_t size) const {
  const StreamContext context(stream);
  copy_to_device(locate(*instance_, name, size).address, from, size, stream);
}

std::pair<void*, std::size_t> Kernel::locate_global(std::string_view name) const {
  const DeviceMemory memory = locate(*instance_, name, 0);
  return {reinterpret_cast<void*>(memory.address), memory.size};
}

void detail::require_global_size(const Kernel& kernel, std::string_view name, std::size_t size) {
  const size_t actual = kernel.locate_global(name).second;
  if (actual == size) return;
  throw Error(ErrorCode::invalid_argument,
              concat("the global '", name, "' has ", actual, " bytes, not ", size));
}

void Kernel::check_on(Stream stream) const {
  const StreamContext context(stream);
  const Binding& binding = instance_->bind(current_device());
  if (!binding.library->raises()) {
    const auto wait = [&] { return driver().stream_synchronize(stream); };
    detail::check(in_live_context(binding.device, wait), "wait for the stream");
    return;
  }
  const CUdeviceptr address = locate_symbol(binding, std::string(error_record_symbol)).address;
  ErrorRecord record = {};
  copy_to_host(&record, address, sizeof record, stream);
  if (record.raised == 0) return;
  const ErrorRecord cleared = {};
  copy_to_device(address, &cleared, sizeof cleared, stream);
  throw DeviceError(std::string(name()), report_of(record));
}

}  // namespace kernpack
