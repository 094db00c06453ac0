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

namespace kernpack::compiler {

/// A variant as it is being put together.
struct BuiltVariant {
  detail::format::VariantT table;
  VariantFacts facts;
};

struct BuiltUnit {
  /// The `unit_digest` of what was built.
  std::string digest;
  /// The images, and then the details.
  std::string section;
  std::uint64_t details_offset = 0;
  UnitFacts facts;
};

std::string encode_built(const BuiltUnit& unit);
/// Nothing if the bytes are damaged.
std::optional<BuiltUnit> decode_built(std::string_view bytes);

class SectionBuilder {
 public:
  /// Gives the image's position. Equal fatbins are stored once. Those that are `grouped` are
  /// compressed together with the others of their form.
  std::uint32_t add_image(const std::string& fatbin, Form form, bool grouped = false);
  /// What declares the unit's open slot.
  void set_sources(const detail::SourceFiles& sources);
  void add_variant(BuiltVariant variant);
  UnitFacts& facts() { return unit_.facts; }
  /// With `beside_callers`, the section lists the symbols that the unit defines.
  BuiltUnit finish(const Options& options, std::uint32_t flavor, detail::CudaVersion toolkit,
                   bool beside_callers) &&;

 private:
  /// One that is being filled.
  struct Group {
    std::string bytes;
    std::vector<std::uint32_t> images;
  };

  detail::Block store(std::string_view bytes, bool compressed);
  void close(Group& group);

  BuiltUnit unit_;
  std::vector<detail::Image> images_;
  std::map<detail::Key, std::uint32_t> image_positions_;
  std::map<Form, Group> groups_;
  std::optional<detail::Block> sources_;
  std::vector<detail::format::VariantT> variants_;
};

}  // namespace kernpack::compiler
