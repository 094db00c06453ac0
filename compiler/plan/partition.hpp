// Cuts the variants of a basis into units, so that a value added at the end of an axis leaves most
// units as they were. The cuts depend on where the variants stand, and not on how many there are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kernpack::compiler {

struct Point {
  std::uint32_t variant = 0;
  /// Its module's position among those that share the basis, and then its value on each axis.
  std::vector<std::uint32_t> coordinates;
  /// The sources define it whether or not it is asked for, so it adds nothing to its unit.
  bool weightless = false;
};

/// The variants of each unit, in the order that they were given.
std::vector<std::vector<std::uint32_t>> partition(const std::vector<Point>& points,
                                                  std::size_t unit_size);

}  // namespace kernpack::compiler
