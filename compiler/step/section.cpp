#include "step/section.hpp"

#include <zstd.h>

#include <utility>

#include "base/bytes.hpp"
#include "base/hash.hpp"
#include "manifest/json.hpp"
#include "step/details_writer.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// A first use unpacks a whole group, and this much takes about half a millisecond.
constexpr size_t max_group_bytes = 1U << 20U;
/// Higher levels gain a few percent, and take several times as long.
constexpr int compression_level = 12;

std::string compress(std::string_view bytes) {
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is passed
  const size_t size =
      ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), compression_level);
  if (ZSTD_isError(size) != 0) throw std::runtime_error(ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

/// The toolkit's inline functions are the same for everyone.
std::set<std::string> symbols_defined_by(const UnitFacts& facts, bool weak) {
  std::set<std::string> symbols;
  for (const auto& [symbol, meaning] : facts.definitions.symbols) {
    if (meaning.defined && meaning.own && meaning.weak == weak) symbols.insert(symbol);
  }
  for (const VariantFacts& variant : facts.variants) {
    for (const auto& [symbol, prototype] : variant.provides) {
      if (!weak) symbols.insert(symbol);
    }
  }
  return symbols;
}

}  // namespace

std::string encode_built(const BuiltUnit& unit) {
  const std::string bytes =
      encode(Json::array({unit.digest, binary_json(unit.section), unit.details_offset,
                          binary_json(encode_facts(unit.facts))}));
  return concat(bytes_of(checksum(bytes)), bytes);
}

std::optional<BuiltUnit> decode_built(std::string_view bytes) {
  const std::string_view rest = bytes.substr(std::min(bytes.size(), sizeof(std::uint64_t)));
  if (!bytes.starts_with(bytes_of(checksum(rest)))) return std::nullopt;
  const Json json = decode(rest);
  return BuiltUnit{json[0], bytes_in(json[1]), json[2], decode_facts(bytes_in(json[3]))};
}

Block SectionBuilder::store(std::string_view bytes, bool compressed) {
  const std::string stored = compressed ? compress(bytes) : std::string(bytes);
  const Block block{unit_.section.size(), stored.size(), checksum(stored),
                    static_cast<std::uint32_t>(compressed ? bytes.size() : 0)};
  unit_.section += stored;
  return block;
}

void SectionBuilder::close(Group& group) {
  if (group.images.empty()) return;
  const Block block = store(group.bytes, true);
  for (const std::uint32_t image : group.images) images_[image].block = block;
  group = {};
}

std::uint32_t SectionBuilder::add_image(const std::string& fatbin, Form form, bool grouped) {
  const auto [known, added] =
      image_positions_.emplace(KeyBuilder().add(fatbin).key(), images_.size());
  if (!added) return known->second;
  if (!grouped) {
    images_.push_back({form, store(fatbin, false)});
    return known->second;
  }
  Group& group = groups_[form];
  if (group.bytes.size() + fatbin.size() > max_group_bytes) close(group);
  images_.push_back({form,
                     {},
                     static_cast<std::uint32_t>(group.bytes.size()),
                     static_cast<std::uint32_t>(fatbin.size())});
  group.images.push_back(known->second);
  group.bytes += fatbin;
  return known->second;
}

void SectionBuilder::set_sources(const SourceFiles& sources) {
  format::SourcesT table;
  table.text = sources.text;
  for (const auto& [name, text] : sources.headers) {
    format::HeaderT& header = add_table(table.headers);
    header.name = name;
    header.text = text;
  }
  sources_ = store(serialise(table), true);
}

void SectionBuilder::add_variant(BuiltVariant variant) {
  variants_.push_back(std::move(variant.table));
  unit_.facts.variants.push_back(std::move(variant.facts));
}

BuiltUnit SectionBuilder::finish(const Options& options, std::uint32_t flavor, CudaVersion toolkit,
                                 bool beside_callers) && {
  for (auto& [form, group] : groups_) close(group);
  format::DetailsT details;
  details.toolkit = toolkit.number();
  details.flavor = flavor;
  details.ftz = *options.ftz;
  details.prec_div = *options.prec_div;
  details.prec_sqrt = *options.prec_sqrt;
  details.fma = *options.fma;
  details.debug = *options.debug;
  details.lineinfo = *options.lineinfo;
  details.opt = options.opt.value_or(-1);
  details.max_registers = options.max_registers.value_or(0);
  details.ptxas_flags = options.ptxas_flags;
  for (format::VariantT& variant : variants_) add_table(details.variants) = std::move(variant);
  if (beside_callers) {
    details.definitions = join(symbols_defined_by(unit_.facts, false), "\n");
    details.inline_definitions = join(symbols_defined_by(unit_.facts, true), "\n");
  }
  unit_.details_offset = unit_.section.size();
  unit_.section += write_details(details, images_, sources_);
  return std::move(unit_);
}

}  // namespace kernpack::compiler
