// The parts of a package, which are modules of kernels and slots, and who calls whom.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "manifest/manifest.hpp"
#include "plan/budget.hpp"

namespace kernpack::compiler {

inline constexpr std::uint64_t max_variants = 100'000;

struct Part {
  std::string name;
  /// One slot, or the kernels of a module. A kernel without `module` is one by itself.
  std::vector<const PartSpec*> members;
  detail::AxisSet axes = {};
  /// The slots that any variant calls.
  std::set<std::uint32_t> uses = {};
  /// Its axes, and those of every slot that it reaches.
  detail::AxisSet reached_axes = {};
  /// Every slot that it reaches, directly or not.
  std::set<std::uint32_t> reached_slots = {};

  [[nodiscard]] const PartSpec& first() const { return *members[0]; }
  [[nodiscard]] bool is_slot() const { return first().is_slot; }
};

struct Graph {
  std::vector<Part> parts;
  std::map<std::string, std::uint32_t> slots;
  /// For each kernel of the manifest: its part, and its position among the members.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> kernels;
};

/// Reports unknown slots, cycles, parts that are too large, and clauses about foreign axes.
Graph make_graph(const Manifest& manifest, Diagnostics& diagnostics, Budget& budget);

/// The part's own definition, and then those of its cases.
std::vector<const Definition*> definitions_of(const PartSpec& part);

}  // namespace kernpack::compiler
