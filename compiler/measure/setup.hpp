// What the tuner and its worker tell each other.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "call/numbers.hpp"
#include "manifest/json.hpp"

namespace kernpack::compiler {

struct ArraySetup {
  std::string name;
  /// Where its pointer lies.
  std::uint32_t argument = 0, offset = 0;
  std::uint64_t bytes = 0;
  /// How far it begins after an aligned address.
  std::uint32_t misalignment = 0;
  detail::NumberType element;
  bool is_written = false, is_returned = false;
  /// Only its guard zones are checked.
  bool is_scratch = false;
  double tolerance = 0;
  /// Integers that are made up stay below this.
  std::int64_t integer_limit = 1;
  /// Empty if its contents are made up.
  std::string data_file;
};

struct Setup {
  std::string kernel;
  /// The bytes of a call's arguments, of which the first `parameters` are the kernel's.
  std::vector<std::string> arguments;
  std::uint32_t parameters = 0;
  std::vector<ArraySetup> arrays = {};
  bool cold_l2 = true;
};

void to_json(Json& to, const Setup& from);
void from_json(const Json& from, Setup& to);

/// Launches that were timed one after another.
struct Batch {
  /// In nanoseconds.
  std::vector<double> times;
  /// The lower of the multiprocessors' clock rates before and after, as a share of the device's
  /// usual one.
  double clock = 0;
};

inline constexpr size_t most_launches_in_a_batch = 100;

/// What rules a candidate out.
struct CandidateFault : std::runtime_error {
  CandidateFault(std::string name, const std::string& detail)
      : std::runtime_error(detail), kind(std::move(name)) {}

  /// "wrong", "out of bounds", "crash", "timeout" or "refused".
  std::string kind;
};

}  // namespace kernpack::compiler
