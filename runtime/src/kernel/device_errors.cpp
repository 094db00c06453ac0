// The host's side of KERNPACK_RAISE.
#include <kernpack/kernel.hpp>

#include <array>
#include <bit>
#include <chrono>
#include <cstring>

#include <kernpack/device_error.cuh>

#include "base/text.hpp"
#include "code/glue.hpp"
#include "kernel/device_memory.hpp"
#include "kernel/launch.hpp"
#include "kernel/package_state.hpp"

namespace kernpack {

using namespace detail;

namespace {

using kernpack_device::ErrorRecord;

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

void wait_for(Stream stream, CUdevice device) {
  const auto wait = [&] { return driver().stream_synchronize(stream); };
  check(in_live_context(device, wait), "wait for the stream");
}

/// Waits for the stream.
void throw_if_raised(const Library& library, CUdevice device, Stream stream,
                     std::string_view kernel) {
  const CUdeviceptr address =
      locate_symbol(library, device, std::string(error_record_symbol)).address;
  ErrorRecord record = {};
  copy_to_host(&record, address, sizeof record, stream);
  if (record.raised == 0) return;
  // A kernel on another stream may be writing it, or may have ended while it was being copied.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  for (bool whole = false; !whole;) {
    whole =
        record.raised != ErrorRecord::being_written || std::chrono::steady_clock::now() > deadline;
    copy_to_host(&record, address, sizeof record, stream);
  }
  // Another thread has reported it.
  if (record.raised == 0) return;
  const ErrorRecord cleared = {};
  copy_to_device(address, &cleared, sizeof cleared, stream);
  throw DeviceError(std::string(kernel), report_of(record));
}

}  // namespace

void detail::check_launches(const Instance& instance, const Binding& binding, Stream stream) {
  if (!binding.library->raises()) return wait_for(stream, binding.device);
  throw_if_raised(*binding.library, binding.device, stream, instance.name());
}

void Kernel::check_on(Stream stream) const {
  const StreamContext context(stream);
  check_launches(instance(), instance().bind(current_device()), stream);
}

void Package::check_on(Stream stream) const {
  const StreamContext context(stream);
  const CUdevice device = current_device();
  wait_for(stream, device);
  for (const std::shared_ptr<Library>& library : state_->libraries().all()) {
    if (!library->raises() || library->device() != capability_of(device)) continue;
    const format::Kernel& owner = *at(state_->file().index().kernels(), library->owner());
    throw_if_raised(*library, device, stream, view(owner.name()));
  }
}

}  // namespace kernpack
