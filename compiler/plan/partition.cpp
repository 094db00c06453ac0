#include "plan/partition.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace kernpack::compiler {

namespace {

using Box = std::vector<const Point*>;

/// For each coordinate, how many of its low bits vary. Within several modules only the first
/// counts.
std::vector<unsigned> spreads_of(const Box& box) {
  const std::vector<std::uint32_t>& first = box[0]->coordinates;
  std::vector<unsigned> spreads(first.size());
  for (const Point* point : box) {
    for (size_t i = 0; i < (point->coordinates[0] == first[0] ? first.size() : 1); ++i)
      spreads[i] = std::max<unsigned>(spreads[i], std::bit_width(point->coordinates[i] ^ first[i]));
  }
  if (spreads[0] > 0) spreads.resize(1);
  return spreads;
}

/// `was_cut` says that the box comes from a cut along its only axis, which would give it again.
void split(const Box& box, size_t unit_size, bool was_cut,
           std::vector<std::vector<std::uint32_t>>& units) {
  if (static_cast<size_t>(std::ranges::count(box, false, &Point::weightless)) <= unit_size) {
    std::vector<std::uint32_t>& unit = units.emplace_back();
    for (const Point* point : box) unit.push_back(point->variant);
    return;
  }
  const std::vector<unsigned> spreads = spreads_of(box);
  const size_t widest = std::ranges::max_element(spreads) - spreads.begin();
  const size_t varying = spreads.size() - std::ranges::count(spreads, 0U);
  // A single axis is cut into full units. Otherwise the widest is halved at a power of two.
  const size_t step =
      varying == 1 && widest > 0 && !was_cut ? unit_size : (size_t{1} << spreads[widest]) / 2;
  std::map<size_t, Box> smaller;
  for (size_t i = 0; i < box.size(); ++i)
    smaller[varying == 0 ? i / unit_size : box[i]->coordinates[widest] / step].push_back(box[i]);
  for (const auto& [position, each] : smaller)
    split(each, unit_size, varying == 1 && widest > 0, units);
}

}  // namespace

std::vector<std::vector<std::uint32_t>> partition(const std::vector<Point>& points,
                                                  size_t unit_size) {
  Box all;
  all.reserve(points.size());
  for (const Point& point : points) all.push_back(&point);
  std::vector<std::vector<std::uint32_t>> units;
  split(all, unit_size, false, units);
  return units;
}

}  // namespace kernpack::compiler
