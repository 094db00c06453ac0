#include "step/details_writer.hpp"

#include <map>
#include <typeinfo>

#include "base/text.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using flatbuffers::Offset;

/// Lists that are empty are left out.
class DetailsWriter {
 public:
  std::string write(const format::DetailsT& from) {
    const auto variants = list(from.variants, [&](const auto& each) { return variant(*each); });
    const auto images = wholes(from.images);
    const auto sources = from.sources.empty() ? 0 : builder_.CreateVectorOfStructs(from.sources);
    const auto layouts = wholes(from.layouts);
    const auto flags = strings(from.ptxas_flags);
    const auto definitions = text(from.definitions);
    const auto inline_definitions = text(from.inline_definitions);
    builder_.Finish(format::CreateDetails(
        builder_, from.toolkit, from.flavor, from.ftz, from.prec_div, from.prec_sqrt, from.fma,
        from.debug, from.lineinfo, from.opt, from.max_registers, flags, 0, variants, definitions,
        inline_definitions, images, sources, layouts));
    return {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()};
  }

 private:
  Offset<format::Variant> variant(const format::VariantT& from) {
    const auto pieces = wholes(from.pieces);
    const auto entries = list(from.entries, [&](const auto& each) { return entry(*each); });
    const auto globals = wholes(from.globals);
    const auto uses = strings(from.uses);
    const auto links = strings(from.links);
    const auto declaration = from.declaration ? whole(*from.declaration) : 0;
    const auto further = wholes(from.further_declarations);
    return format::CreateVariant(builder_, pieces, entries, globals, uses, links, declaration,
                                 from.stateful, further);
  }

  Offset<format::Entry> entry(const format::EntryT& from) {
    const auto symbol = builder_.CreateSharedString(from.symbol);
    const auto parameters = wholes(from.parameters);
    const auto constants = wholes(from.constants);
    const auto requirements = wholes(from.requirements);
    const auto specializations =
        list(from.specializations, [&](const auto& each) { return specialization(*each); });
    return format::CreateEntry(builder_, symbol, 0, from.register_budget, parameters, from.opaque,
                               constants, requirements, specializations);
  }

  Offset<format::Specialization> specialization(const format::SpecializationT& from) {
    const auto conditions = wholes(from.conditions);
    const auto values = wholes(from.values);
    const auto maps =
        from.tensor_maps.empty() ? 0 : builder_.CreateVectorOfStructs(from.tensor_maps);
    const auto arguments = builder_.CreateVectorOfStructs(from.arguments);
    return format::CreateSpecialization(builder_, from.image, conditions, from.threads,
                                        from.shared_memory, from.cluster, from.cooperative,
                                        from.programmatic, from.scratch, values, maps, arguments);
  }

  template <class T, class Make>
  Offset<T> once(const std::string& content, const Make& make) {
    std::uint32_t& offset = written_[concat(typeid(T).name(), ' ', content)];
    if (offset == 0) offset = make().o;
    return offset;
  }

  /// A table that shares nothing but all of itself.
  template <class Object, class Table = typename Object::TableType>
  Offset<Table> whole(const Object& object) {
    return once<Table>(serialise(object), [&] { return Table::Pack(builder_, &object); });
  }

  template <class Object, class Table = typename Object::TableType>
  Offset<Tables<Table>> wholes(const std::vector<std::unique_ptr<Object>>& objects) {
    return list(objects, [&](const auto& each) { return whole(*each); });
  }

  template <class Items, class Make,
            class Element = std::invoke_result_t<Make, typename Items::const_reference>>
  Offset<flatbuffers::Vector<Element>> list(const Items& items, const Make& make) {
    if (items.empty()) return {};
    std::vector<Element> offsets;
    offsets.reserve(items.size());
    for (const auto& item : items) offsets.push_back(make(item));
    return once<flatbuffers::Vector<Element>>(
        join(offsets, " ", [](Element each) { return each.o; }),
        [&] { return builder_.CreateVector(offsets); });
  }

  Offset<flatbuffers::String> text(const std::string& value) {
    return value.empty() ? 0 : builder_.CreateSharedString(value);
  }

  Offset<Tables<flatbuffers::String>> strings(const std::vector<std::string>& values) {
    return list(values, [&](const std::string& each) { return builder_.CreateSharedString(each); });
  }

  flatbuffers::FlatBufferBuilder builder_;
  std::map<std::string, std::uint32_t> written_;
};

}  // namespace

format::ExpressionT table_of(const Expression& expression) {
  format::ExpressionT table;
  table.text = expression.text.value;
  table.steps = expression.steps;
  for (const Expression::Name& each : expression.names) {
    format::NameT& name = add_table(table.names);
    name.text = each.text;
    name.axis = static_cast<int>(each.axis);
    name.values = each.values;
  }
  return table;
}

std::string write_details(const format::DetailsT& details) {
  return DetailsWriter().write(details);
}

}  // namespace kernpack::compiler
