#include "step/section.hpp"

#include <utility>

#include "base/bytes.hpp"
#include "base/hash.hpp"
#include "manifest/json.hpp"
#include "step/details_writer.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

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
  Json chunks = Json::array();
  std::string code;
  for (const Chunk& chunk : unit.chunks) {
    chunks.push_back({chunk.kind, chunk.bytes.size()});
    code += chunk.bytes;
  }
  const std::string tables =
      encode(Json::array({unit.digest, binary_json(unit.details), chunks, unit.identity,
                          binary_json(encode_facts(unit.facts))}));
  const std::string bytes = concat(bytes_of(std::uint64_t{tables.size()}), tables, code);
  return concat(bytes_of(checksum(bytes)), bytes);
}

std::optional<BuiltUnit> decode_built(std::string_view bytes) {
  std::string_view rest = bytes.substr(std::min(bytes.size(), sizeof(std::uint64_t)));
  if (!bytes.starts_with(bytes_of(checksum(rest)))) return std::nullopt;
  const auto take = [&](size_t size) {
    const std::string_view taken = bytes_at(rest, 0, size);
    rest.remove_prefix(size);
    return taken;
  };
  const Json json = decode(take(read_at<std::uint64_t>(take(sizeof(std::uint64_t)), 0)));
  BuiltUnit unit{json[0], bytes_in(json[1]), {}, json[3], decode_facts(bytes_in(json[4]))};
  for (const Json& chunk : json[2]) unit.chunks.push_back({chunk[0], std::string(take(chunk[1]))});
  return unit;
}

format::Run SectionBuilder::store(Chunk chunk) {
  const auto size = static_cast<std::uint32_t>(chunk.bytes.size());
  const auto [known, added] = chunk_positions_.emplace(key_of(chunk.bytes), unit_.chunks.size());
  if (added) unit_.chunks.push_back(std::move(chunk));
  return {known->second, 0, size};
}

std::uint32_t SectionBuilder::add_image(std::string_view image, Form form) {
  const auto [known, added] = image_positions_.emplace(
      KeyBuilder().add(key_of(image)).add(name_of(form)).key(), details_.images.size());
  if (!added) return known->second;
  format::ImageT& table = add_table(details_.images);
  table.form = static_cast<std::uint8_t>(form);
  for (Chunk& chunk : chunks_of(image)) table.runs.push_back(store(std::move(chunk)));
  return known->second;
}

int SectionBuilder::add_layout(format::LayoutT layout) {
  const auto [known, added] =
      layout_positions_.emplace(key_of(serialise(layout)), details_.layouts.size());
  if (added) add_table(details_.layouts) = std::move(layout);
  return static_cast<int>(known->second);
}

void SectionBuilder::set_sources(const SourceFiles& sources) {
  format::SourcesT table;
  table.text = sources.text;
  table.macros = sources.macros;
  for (const auto& [name, text] : sources.headers) {
    format::HeaderT& header = add_table(table.headers);
    header.name = name;
    header.text = text;
  }
  details_.sources = {store({Chunk::Kind::other, serialise(table)})};
}

void SectionBuilder::add_variant(BuiltVariant variant) {
  add_table(details_.variants) = std::move(variant.table);
  unit_.facts.variants.push_back(std::move(variant.facts));
}

BuiltUnit SectionBuilder::finish(const Options& options, std::uint32_t flavor, CudaVersion toolkit,
                                 bool beside_callers) && {
  format::DetailsT& details = details_;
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
  if (beside_callers) {
    details.definitions = join(symbols_defined_by(unit_.facts, false), "\n");
    details.inline_definitions = join(symbols_defined_by(unit_.facts, true), "\n");
  }
  unit_.details = write_details(details);
  KeyBuilder identity;
  for (const auto& [key, position] : chunk_positions_) identity.add(key).add(position);
  unit_.identity = identity.add(unit_.details).key().low;
  return std::move(unit_);
}

}  // namespace kernpack::compiler
