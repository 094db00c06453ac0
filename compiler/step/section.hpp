// The result of a step: a section of the package, and the facts that the link checks need.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/hash.hpp"
#include "code/source_files.hpp"
#include "code/targets.hpp"
#include "facts/facts.hpp"
#include "manifest/options.hpp"
#include "package/model.hpp"
#include "step/chunks.hpp"

namespace kernpack::compiler {

/// A variant as it is being put together.
struct BuiltVariant {
  detail::format::VariantT table;
  VariantFacts facts;
};

struct BuiltUnit {
  /// The `unit_digest` of what was built.
  std::string digest;
  /// A Details table. Each of its runs is a whole chunk, and has its position for a group.
  std::string details;
  std::vector<Chunk> chunks;
  /// The section's in the package.
  std::uint64_t identity = 0;
  UnitFacts facts;
};

std::string encode_built(const BuiltUnit& unit);
/// Nothing if the bytes are damaged.
std::optional<BuiltUnit> decode_built(std::string_view bytes);

class SectionBuilder {
 public:
  /// Takes PTX, a cubin or a fatbin, and gives its position. Equal images have the same.
  std::uint32_t add_image(std::string_view image, Form form);
  /// Gives its position. Equal layouts have the same.
  int add_layout(detail::format::LayoutT layout);
  /// What declares the unit's open slot.
  void set_sources(const detail::SourceFiles& sources);
  void add_variant(BuiltVariant variant);
  UnitFacts& facts() { return unit_.facts; }
  /// With `beside_callers`, the section lists the symbols that the unit defines.
  BuiltUnit finish(const Options& options, std::uint32_t flavor, detail::CudaVersion toolkit,
                   bool beside_callers) &&;

 private:
  detail::format::Run store(Chunk chunk);

  BuiltUnit unit_;
  detail::format::DetailsT details_;
  std::map<detail::Key, std::uint32_t> image_positions_, chunk_positions_, layout_positions_;
};

}  // namespace kernpack::compiler
