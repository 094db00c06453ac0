// A file of tuning results, which docs/tuning.md describes.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "call/tuning_lines.hpp"

namespace kernpack::compiler {

/// A Candidate's `id`.
using VariantId = std::uint64_t;

/// A call's integers by their names, and the alignments of those arrays that lack the full one.
using Sizes = std::vector<std::pair<std::string, std::int64_t>>;

/// In nanoseconds. The noise is the standard error.
struct Timing {
  std::uint64_t time = 0, noise = 0;

  auto operator<=>(const Timing&) const = default;
};

using Timings = std::map<VariantId, Timing>;

struct VariantFault {
  VariantId id = 0;
  std::string kind;
  /// What decided that it is one. Under other conditions it is tried again.
  std::string conditions;
  std::string detail;

  auto operator<=>(const VariantFault&) const = default;
};

/// What was found at one combination of sizes. The strings are methods.
struct Findings {
  std::map<std::string, Timings> times;
  /// Only the timings of one set were taken in turns, so only they may be compared.
  std::set<std::pair<std::string, Timings>> finals;
  std::set<VariantFault> faults;
};

struct StoredTable {
  std::string tree, note;
};

/// All that is known of one call on one model of device.
struct Study {
  std::map<VariantId, std::string> variants;
  std::map<Sizes, Findings> findings;
  /// By the variant whose calls each one serves.
  std::map<VariantId, StoredTable> tables;

  /// A fault at any size rules a variant out at all.
  [[nodiscard]] std::set<VariantId> faulty() const;
};

struct StudyName {
  std::string title, device;

  auto operator<=>(const StudyName&) const = default;
};

struct Results {
  std::vector<std::string> comments;
  std::map<StudyName, Study> studies;

  /// Adds the lines to what it has. Throws, and leaves `lines` at the one that is damaged.
  void read(detail::TuningLines& lines);
  /// The same for a file, whose comments it keeps.
  void read_file(const std::string& path);
  /// Sorted, so that equal results give equal bytes.
  [[nodiscard]] std::string text() const;
};

std::string table_lines(const StudyName& name, const Study& study);

/// As "rows=64 width=1024", or "-".
std::string describe_sizes(const Sizes& sizes);
/// 12 hexadecimal digits.
std::string name_of_variant(VariantId id);

}  // namespace kernpack::compiler
