// A call's arrays on the device, between guard zones, and the checks of what a kernel did to them.
#pragma once

#include "measure/device.hpp"
#include "measure/setup.hpp"

namespace kernpack::compiler {

class GuardedArrays {
 public:
  /// Fills them, and writes their addresses into the arguments.
  explicit GuardedArrays(Setup& setup);

  /// Puts back what a right kernel may have changed. What it returns it does not read, so that
  /// matters only to a check.
  void restore(bool results_too) const;
  /// From now on `check` expects the results that the arrays hold. Throws an Error if those could
  /// not tell a wrong kernel from a right one.
  void keep_as_expected();
  /// Waits, and throws a CandidateFault for a change to a guard zone or a const array, or for a
  /// result that is not the expected one.
  void check() const;

 private:
  struct Array {
    ArraySetup setup;
    /// Where the data begins in each of these.
    std::uint64_t start = 0;
    DeviceBuffer initial = {}, live = {}, expected = {};
    /// Each number's value as a float, for the types of up to two bytes.
    DeviceBuffer values = {};
    /// The usual magnitude of a result. Errors of rounding are relative to this near zero.
    double scale = 0;
  };

  /// A range in which an array must be like one of its copies.
  struct Comparison {
    const Array* array;
    const DeviceBuffer* like;
    std::uint64_t start, end, width;
    double tolerance = 0;
  };

  static Comparison comparison_of_data(const Array& array, const DeviceBuffer& like);
  /// For each, the byte at which the first element that differs begins, if any does.
  [[nodiscard]] std::vector<std::optional<std::uint64_t>> compare(
      const std::vector<Comparison>& comparisons) const;
  static std::vector<double> results_from(const Array& array, std::uint64_t start);
  [[noreturn]] static void report(const Comparison& comparison, std::uint64_t byte);

  std::vector<Array> arrays_;
  DeviceBuffer positions_;
};

}  // namespace kernpack::compiler
