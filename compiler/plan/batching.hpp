// Merges identical variants, and shares them out among units.
#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "plan/expansion.hpp"
#include "plan/partition.hpp"

namespace kernpack::compiler {

inline constexpr size_t max_architectures = 64;

struct Place {
  std::uint32_t unit = detail::none;
  std::uint32_t position = 0;

  auto operator<=>(const Place&) const = default;
};

class Batcher {
 public:
  explicit Batcher(Budget& budget) : budget_(budget) {}

  /// Notes that an architecture, by its position in the plan's list, needs the variant. Gives the
  /// variant's number, and whether that architecture did not need it before. `values` are its
  /// positions on the axes of its part.
  std::pair<std::uint32_t, bool> add(Expansion expansion, size_t architecture,
                                     std::vector<std::uint32_t> values = {});

  /// A unit of one file of `link`, which is built once for each set of options. Gives its name.
  std::string add_link(const UnitBasis& kernel, const Text& file, size_t architecture);

  /// Gives the units, and the place of each variant by its number.
  std::pair<std::vector<UnitSpec>, std::vector<Place>> finish(
      const std::vector<Architecture>& architectures) &&;

 private:
  using Mask = std::bitset<max_architectures>;

  /// The variants of one basis.
  struct Group {
    const UnitBasis* basis;
    std::string name;
    std::optional<int> unit_size = {};
    /// The names of its parts, in order.
    std::vector<std::string> parts = {};
    /// Their numbers, by what they are without their labels.
    std::map<VariantSpec, std::uint32_t> variants = {};
  };

  struct Variant {
    std::string label;
    Point point;
    Mask architectures = {};
  };

  Group& group_for(UnitBasis basis);

  Budget& budget_;
  std::map<UnitBasis, size_t> group_numbers_;
  std::vector<Group> groups_;
  std::vector<Variant> variants_;
};

}  // namespace kernpack::compiler
