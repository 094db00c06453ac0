#include "step/section.hpp"

#include "base/bytes.hpp"
#include "base/hash.hpp"
#include "manifest/json.hpp"
#include "package/package_file.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using flatbuffers::Offset;

/// Writes variants, and whatever they have in common only once.
class DetailsWriter {
 public:
  flatbuffers::FlatBufferBuilder builder;

  Offset<format::Variant> variant(const BuiltVariant& value) {
    const auto pieces =
        list<format::Piece>(value.pieces, [&](const BuiltPiece& each) { return piece(each); });
    const auto entries = list<format::Entry>(value.entries, [&](const BuiltEntry& each) {
      const auto symbol = builder.CreateSharedString(each.symbol);
      const auto sizes = each.parameter_sizes ? numbers(*each.parameter_sizes) : 0;
      return format::CreateEntry(builder, symbol, sizes, each.register_budget);
    });
    const auto globals = list<format::Global>(value.globals, [&](const auto& each) {
      const auto name = builder.CreateSharedString(each.first);
      const auto symbol = builder.CreateSharedString(each.second);
      return once<format::Global>({'g', name.o, symbol.o},
                                  [&] { return format::CreateGlobal(builder, name, symbol); });
    });
    const auto uses = strings(value.uses);
    const auto links = strings(value.links);
    const auto declared = value.declaration ? declaration(*value.declaration) : 0;
    return format::CreateVariant(builder, pieces, entries, globals, uses, links, declared,
                                 value.stateful);
  }

  Offset<flatbuffers::Vector<Offset<flatbuffers::String>>> strings(
      const std::vector<std::string>& values) {
    return list<flatbuffers::String>(
        values, [&](const std::string& each) { return builder.CreateSharedString(each); });
  }

 private:
  template <class T, class Make>
  Offset<T> once(const std::vector<std::uint32_t>& key, const Make& make) {
    std::uint32_t& offset = written_[key];
    if (offset == 0) offset = make().o;
    return offset;
  }

  template <class T, class Values, class Make>
  Offset<flatbuffers::Vector<Offset<T>>> list(const Values& values, const Make& make) {
    std::vector<Offset<T>> offsets;
    std::vector<std::uint32_t> key = {'l'};
    for (const auto& value : values) key.push_back(offsets.emplace_back(make(value)).o);
    return once<flatbuffers::Vector<Offset<T>>>(key, [&] { return builder.CreateVector(offsets); });
  }

  Offset<flatbuffers::Vector<std::uint32_t>> numbers(const std::vector<std::uint32_t>& values) {
    std::vector<std::uint32_t> key = {'n'};
    key.insert(key.end(), values.begin(), values.end());
    return once<flatbuffers::Vector<std::uint32_t>>(key,
                                                    [&] { return builder.CreateVector(values); });
  }

  Offset<format::Piece> piece(const BuiltPiece& value) {
    const auto lto = numbers(value.lto);
    const auto ptx = numbers(value.ptx);
    const auto cubin = numbers(value.cubin);
    return once<format::Piece>({'p', lto.o, ptx.o, cubin.o, value.leaf, value.ready_made,
                                value.finished, value.shared_alignment},
                               [&] {
                                 return format::CreatePiece(builder, lto, ptx, cubin, value.leaf,
                                                            value.ready_made, value.finished,
                                                            value.shared_alignment);
                               });
  }

  Offset<format::Declaration> declaration(const BuiltDeclaration& value) {
    const auto function = builder.CreateSharedString(value.function);
    const auto signature = builder.CreateSharedString(value.signature);
    const auto symbol = builder.CreateSharedString(value.symbol);
    const auto prototype = builder.CreateSharedString(value.prototype);
    const auto source = value.source ? builder.CreateSharedString(*value.source) : 0;
    return once<format::Declaration>({'d', function.o, signature.o, value.implemented}, [&] {
      return format::CreateDeclaration(builder, function, signature, symbol, prototype, source,
                                       value.probe, value.implemented);
    });
  }

  std::map<std::vector<std::uint32_t>, std::uint32_t> written_;
};

/// The toolkit's inline functions are the same for everyone.
std::set<std::string> defined_symbols(const UnitFacts& facts, bool weak) {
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

void align(std::string& bytes) {
  bytes.resize((bytes.size() + package_alignment - 1) / package_alignment * package_alignment);
}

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

std::uint32_t SectionBuilder::add_image(const std::string& fatbin, Form form) {
  const std::uint64_t sum = checksum(fatbin);
  for (std::uint32_t i = 0; i < images_.size(); ++i) {
    const Image& image = images_[i];
    if (image.checksum == sum && unit_.section.compare(image.offset, image.size, fatbin) == 0)
      return i;
  }
  images_.push_back({unit_.section.size(), fatbin.size(), sum, form});
  unit_.section += fatbin;
  align(unit_.section);
  return images_.size() - 1;
}

void SectionBuilder::add_variant(BuiltVariant variant, VariantFacts facts) {
  variants_.push_back(std::move(variant));
  unit_.facts.variants.push_back(std::move(facts));
}

BuiltUnit SectionBuilder::finish(const Options& options, std::uint32_t flavor, CudaVersion toolkit,
                                 bool beside_callers) && {
  DetailsWriter writer;
  auto& builder = writer.builder;
  std::vector<Offset<format::Variant>> variants;
  variants.reserve(variants_.size());
  for (const BuiltVariant& variant : variants_) variants.push_back(writer.variant(variant));
  std::vector<format::Image> images;
  images.reserve(images_.size());
  for (const Image& image : images_) {
    images.emplace_back(format::Blob(image.offset, image.size, image.checksum),
                        static_cast<std::uint32_t>(image.form));
  }
  const auto flags = writer.strings(options.ptxas_flags);
  const auto image_list = builder.CreateVectorOfStructs(images);
  const auto variant_list = builder.CreateVector(variants);
  const auto symbols = [&](bool weak) {
    const std::string lines = beside_callers ? join(defined_symbols(unit_.facts, weak), "\n") : "";
    return lines.empty() ? 0 : builder.CreateString(lines);
  };
  const auto definitions = symbols(false);
  const auto inline_definitions = symbols(true);
  const Options& math = options;
  builder.Finish(format::CreateDetails(builder, toolkit.number(), flavor, *math.ftz, *math.prec_div,
                                       *math.prec_sqrt, *math.fma, options.debug == true,
                                       options.lineinfo == true, options.opt.value_or(-1),
                                       options.max_registers.value_or(0), flags, image_list,
                                       variant_list, definitions, inline_definitions));
  unit_.details_offset = unit_.section.size();
  unit_.section.append(reinterpret_cast<const char*>(builder.GetBufferPointer()),
                       builder.GetSize());
  return std::move(unit_);
}

}  // namespace kernpack::compiler
