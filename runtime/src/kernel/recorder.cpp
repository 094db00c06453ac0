#include "kernel/recorder.hpp"

#include <algorithm>
#include <atomic>

#include "base/log.hpp"
#include "base/text.hpp"
#include "nvidia/driver.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

constexpr size_t most_recorded_calls = 10'000;

std::atomic<std::uint64_t> recorded_bytes = 0;

/// Processes that share a folder give one record one name, so they need no lock.
std::string record_name(const std::string& folder, std::string_view key) {
  make_folders(folder, false);
  return concat(folder, '/', hexadecimal(checksum(key)));
}

[[gnu::noinline]] void warn_of_record(std::string_view cause) {
  warn_once(concat("KERNPACK_RECORD: ", cause));
}

}  // namespace

void record_kernel(const Settings& settings, const PackageFile& file, const Request& request,
                   const Recipe& recipe, Capability device) try {
  const std::string line =
      concat(title_of(file.index(), request.kernel, recipe.values), '|', device.name(), '|',
             recipe.architecture.name(), '|', request.form ? name_of(*request.form) : "any", '\n');
  write_file(concat(record_name(*settings.record, line), ".kernel"), line);
} catch (const Error& error) {
  warn_of_record(error.cause());
}

CallRecorder::CallRecorder(const Settings& settings, const CallPlan& plan, Capability device)
    : plan_(plan),
      folder_(*settings.record),
      start_(concat(plan.title, '|', device.name())),
      most_data_(settings.record_data.value_or(0)) {
  const auto add = [&](const Formulas& formulas) {
    for (const Formula& formula : formulas) {
      for (const Formula::Node& node : formula.nodes()) {
        if (node.size != 0 && !node.is_pointer && std::ranges::count(sizes_, node) == 0)
          sizes_.push_back(node);
      }
    }
  };
  for (const ArrayPlan& array : plan.arrays) {
    add(array.shape);
    add(array.strides);
  }
  for (const Candidate& candidate : plan.candidates) {
    for (const Formulas* list : candidate.launch_formulas()) add(*list);
  }
}

std::string CallRecorder::key_for(Addresses arguments, size_t count) const {
  KeyBuilder key;
  key.add(start_);
  for (const Formula::Node& size : sizes_) {
    if (size.argument < count) key.add(read_integer(size, arguments));
  }
  for (const ArrayPlan& array : plan_.arrays) key.add(alignment_of(array.address(arguments)));
  return key.key().name();
}

void CallRecorder::keep_data(const std::string& name, Addresses arguments, size_t count,
                             Stream stream) const {
  if (most_data_ == 0 || is_capturing(stream)) return;
  const StreamContext context(stream);
  const RelaxedCapture relaxed;
  for (const ArrayPlan& array : plan_.arrays) {
    const std::uint64_t size = array.bytes(arguments, count);
    // Indices cannot be made up, so the rest leaves them half of the room.
    const format::ValueKind element = array.operand.type->element();
    const std::uint64_t room = element >= format::ValueKind::floating ? most_data_ / 2 : most_data_;
    if (size == 0 || size > room || element == format::ValueKind::nothing ||
        array.is_null(arguments))
      continue;
    if (recorded_bytes.fetch_add(size) > room - size) {
      recorded_bytes -= size;
      continue;
    }
    std::string bytes(size, '\0');
    check(driver().copy_to_host(bytes.data(), array.address(arguments), size, stream),
          "copy an array");
    check(driver().stream_synchronize(stream), "copy an array");
    write_file(concat(name, '.', view(array.stored->name()), ".data"), bytes);
  }
}

void CallRecorder::note(Addresses arguments, size_t count, Stream stream) try {
  const std::string key = key_for(arguments, count);
  std::unique_lock lock(mutex_);
  const bool is_full = seen_.size() == most_recorded_calls;
  if (!is_full && !seen_.insert(key).second) return;
  lock.unlock();
  if (is_full)
    return warn_of_record(concat("only the first 10,000 sizes of ", plan_.title, " count"));
  const std::string name = record_name(folder_, key);
  const std::string path = concat(name, ".call");
  if (file_status(path)) return;
  std::string line = start_;
  const auto& parameters = plan_.entry.parameters();
  for (size_t i = 0; i < count; ++i) {
    line += '|';
    const size_t size = i < parameters.size() ? parameters.Get(i)->size() : sizeof(std::int64_t);
    for (const unsigned char byte : std::string_view(static_cast<const char*>(arguments[i]), size))
      line += hexadecimal(byte).substr(14);
  }
  write_file(path, line += '\n');
  keep_data(name, arguments, count, stream);
} catch (const Error& error) {
  warn_of_record(error.cause());
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
