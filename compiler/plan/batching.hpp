// Merges identical variants, and shares them out among units.
#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/hash.hpp"
#include "plan/expansion.hpp"

namespace kernpack::compiler {

inline constexpr size_t max_architectures = 64;

struct Place {
  std::uint32_t unit = unset;
  std::uint32_t position = 0;
};

class Batcher {
 public:
  explicit Batcher(Budget& budget) : budget_(budget) {}

  /// Notes that an architecture, by its position in the plan's list, needs the variant. Gives the
  /// variant's number, and whether that architecture did not need it before.
  std::pair<std::uint32_t, bool> add(const std::string& part, Expansion expansion,
                                     size_t architecture);

  /// A unit of one file of `link`, which is built once for each set of options. Gives its name.
  std::string add_link(const UnitSpec& kernel, const Text& file, size_t architecture);

  /// Gives the units, and the place of each variant by its number.
  std::pair<std::vector<UnitSpec>, std::vector<Place>> finish(
      const std::vector<Architecture>& architectures) &&;

 private:
  using Mask = std::bitset<max_architectures>;

  /// Variants whose sources and options agree.
  struct Group {
    UnitSpec unit;
    int unit_size = 0;
    std::vector<std::uint32_t> variants = {};
  };

  struct Variant {
    VariantSpec spec;
    Mask architectures = {};
  };

  struct Hash {
    size_t operator()(detail::Key key) const { return key.low; }
  };

  Budget& budget_;
  std::vector<Group> groups_;
  std::vector<Variant> variants_;
  std::unordered_map<detail::Key, std::uint32_t, Hash> group_numbers_, variant_numbers_;
};

}  // namespace kernpack::compiler
