#include "measure/guarded_arrays.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/system.hpp"
#include "base/text.hpp"
#include "measure/elements.hpp"
#include "tuning/decimals.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr std::uint64_t guard_bytes = 256U << 10U;
/// Made-up inputs repeat after this many numbers. It is prime, so no two rows are alike.
constexpr std::uint64_t period = 65'521;

std::uint64_t bits_at(const std::string& bytes, size_t position, size_t width) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[position * width], width);
  return bits;
}

DeviceBuffer values_of_type(NumberType type) {
  static std::map<std::string, std::vector<float>> known;
  std::vector<float>& values = known[type.name()];
  while (values.size() < size_t{1} << type.bits)
    values.push_back(static_cast<float>(value_of_bits(values.size(), type)));
  DeviceBuffer table(values.size() * sizeof(float));
  table.write(0, {reinterpret_cast<const char*>(values.data()), table.size()}, table.size());
  return table;
}

}  // namespace

GuardedArrays::GuardedArrays(Setup& setup)
    : positions_((3 * setup.arrays.size() + 1) * sizeof(std::uint64_t)) {
  for (const ArraySetup& each : setup.arrays) {
    const size_t number = arrays_.size();
    Array& array = arrays_.emplace_back(Array{each, guard_bytes + each.misalignment});
    const std::uint64_t size = (array.start + each.bytes + guard_bytes + 7) / 8 * 8;
    array.initial = DeviceBuffer(size);
    array.live = DeviceBuffer(size);
    // It is NaN in each floating-point type, so a read of it shows too. It differs between the
    // arrays, so that a copy from one guard zone into another does.
    array.initial.fill(0xFFF1 + number % 15);
    const std::uint64_t count = std::min(period, each.bytes * 8 / each.element.bits);
    const std::string data = each.data_file.empty()
                                 ? made_up_numbers(each.element, count, each.integer_limit, number)
                                 : read_file(each.data_file);
    array.initial.write(array.start, std::string_view(data).substr(0, each.bytes), each.bytes);
    array.live.copy_from(array.initial);
    if (each.is_written && each.tolerance > 0 && each.element.bits <= 16)
      array.values = values_of_type(each.element);
    const CUdeviceptr address = array.live.address() + array.start;
    std::memcpy(&setup.arguments.at(each.argument).at(each.offset), &address, sizeof address);
  }
}

void GuardedArrays::restore(bool results_too) const {
  for (const Array& array : arrays_) {
    if (array.setup.is_written && (results_too || !array.setup.is_returned))
      array.live.copy_from(array.initial);
  }
}

GuardedArrays::Comparison GuardedArrays::comparison_of_data(const Array& array,
                                                            const DeviceBuffer& like) {
  return {&array, &like, array.start, array.start + array.setup.bytes,
          array.setup.element.bits / 8U};
}

std::vector<std::optional<std::uint64_t>> GuardedArrays::compare(
    const std::vector<Comparison>& comparisons) const {
  constexpr unsigned threads = 256;
  positions_.fill(0xFFFF);
  CUdeviceptr position = positions_.address();
  for (const Comparison& each : comparisons) {
    const CUdeviceptr live = each.array->live.address() + each.start;
    const CUdeviceptr like = each.like->address() + each.start;
    const CUdeviceptr values = each.array->values.address();
    const std::uint64_t count = (each.end - each.start) / each.width;
    launch_measuring_kernel("kernpack_compare", std::min<std::uint64_t>(count / threads + 1, 8192),
                            threads,
                            {&live, &like, &count, &each.width, &values, &each.tolerance,
                             &each.array->scale, &position});
    position += sizeof(std::uint64_t);
  }
  const std::string found = positions_.read(0, positions_.size());
  std::vector<std::optional<std::uint64_t>> bytes(comparisons.size());
  for (size_t i = 0; i < bytes.size(); ++i) {
    const std::uint64_t first = bits_at(found, i, sizeof first);
    if (first != UINT64_MAX) bytes[i] = comparisons[i].start + first * comparisons[i].width;
  }
  return bytes;
}

/// Some of the numbers that the kernel has written.
std::vector<double> GuardedArrays::results_from(const Array& array, std::uint64_t start) {
  const size_t width = array.setup.element.bits / 8U;
  const std::uint64_t length = std::min(4096 * width, array.start + array.setup.bytes - start);
  const std::string before = array.initial.read(start, length);
  const std::string after = array.live.read(start, length);
  std::vector<double> results;
  for (size_t i = 0; i < length / width; ++i) {
    const std::uint64_t bits = bits_at(after, i, width);
    if (bits != bits_at(before, i, width))
      results.push_back(value_of_bits(bits, array.setup.element));
  }
  return results;
}

void GuardedArrays::keep_as_expected() {
  bool has_a_number = false;
  for (Array& array : arrays_) {
    if (!array.setup.is_written || array.setup.is_scratch) continue;
    array.expected = DeviceBuffer(array.live.size());
    array.expected.copy_from(array.live);
    const auto changed = compare({comparison_of_data(array, array.initial)})[0];
    if (!changed) continue;
    std::vector<double> results = results_from(array, *changed);
    std::erase_if(results, [](double each) { return !std::isfinite(each); });
    has_a_number |= !results.empty();
    std::erase(results, 0);
    std::ranges::sort(results, {}, [](double each) { return std::abs(each); });
    if (!results.empty()) array.scale = std::abs(results[results.size() / 2]);
  }
  if (has_a_number) return;
  throw_error(ErrorCode::invalid_argument,
              "the default writes no finite number into its arrays, so no rival can be checked",
              "If it needs real inputs, record them with KERNPACK_RECORD_DATA.");
}

void GuardedArrays::check() const {
  std::vector<Comparison> comparisons;
  for (const Array& array : arrays_) {
    const std::uint64_t size = array.live.size();
    if (array.setup.is_written) {
      comparisons.push_back({&array, &array.initial, 0, array.start, 1});
      comparisons.push_back({&array, &array.initial, array.start + array.setup.bytes, size, 1});
    } else {
      comparisons.push_back({&array, &array.initial, 0, size, 8});
    }
  }
  for (const Array& array : arrays_) {
    if (array.expected.size() == 0) continue;
    comparisons.push_back(comparison_of_data(array, array.expected));
    comparisons.back().tolerance = array.setup.tolerance;
  }
  const auto differences = compare(comparisons);
  for (size_t i = 0; i < comparisons.size(); ++i) {
    if (const auto byte = differences[i]) report(comparisons[i], *byte);
  }
}

void GuardedArrays::report(const Comparison& comparison, std::uint64_t byte) {
  const Array& array = *comparison.array;
  const std::string& name = array.setup.name;
  const std::string found = array.live.read(byte, comparison.width);
  const std::string wanted = comparison.like->read(byte, comparison.width);
  if (comparison.like == &array.expected) {
    const auto value = [&](const std::string& bytes) {
      return value_of_bits(bits_at(bytes, 0, bytes.size()), array.setup.element);
    };
    const bool look_alike = rounded_decimal(value(found)) == rounded_decimal(value(wanted));
    const auto text = [&](const std::string& bytes) {
      return look_alike ? decimal_as(value(bytes)) : rounded_decimal(value(bytes));
    };
    throw CandidateFault(
        "wrong", concat(name, '[', (byte - array.start) / comparison.width, "] is ", text(found),
                        " where the default gives ", text(wanted)));
  }
  byte += std::ranges::mismatch(found, wanted).in1 - found.begin();
  const std::uint64_t end = array.start + array.setup.bytes;
  throw CandidateFault("out of bounds",
                       byte < array.start
                           ? concat("it writes ", array.start - byte, " bytes before '", name, "'")
                       : byte >= end ? concat("it writes at byte ", byte - array.start, " of '",
                                              name, "', which has ", array.setup.bytes)
                                     : concat("it writes into '", name, "', which is const"));
}

}  // namespace kernpack::compiler
