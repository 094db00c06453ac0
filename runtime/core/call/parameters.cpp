#include "call/parameters.hpp"

#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

const Tables<format::Parameter>& EntryView::members(const format::Parameter& type) const {
  return items(type.layout() < 0 ? nullptr : at(details->layouts(), type.layout())->members());
}

std::optional<Operand> EntryView::find(std::string_view path) const {
  Operand found;
  std::uint64_t offset = 0;
  for (const std::string_view step : split(path, '.')) {
    const std::vector<std::string_view> words = split(step, '[');
    const auto& among = found.type == nullptr ? parameters() : members(*found.type);
    std::uint32_t position = among.size();
    // A member hides one of a base class, which comes before it.
    while (position > 0 && !words.empty() && view(among.Get(position - 1)->name()) != words[0])
      --position;
    if (position-- == 0 || words.empty()) return std::nullopt;
    if (found.type == nullptr) found.argument = position;
    found.type = among.Get(position);
    const auto& lengths = items(found.type->lengths());
    if (words.size() != lengths.size() + 1) return std::nullopt;
    std::uint32_t element = 0;
    for (std::uint32_t i = 0; i < lengths.size(); ++i) {
      const auto index = parse_number<unsigned>(words[i + 1].substr(0, words[i + 1].size() - 1));
      if (!index || *index >= lengths.Get(i)) return std::nullopt;
      element = element * lengths.Get(i) + *index;
    }
    offset += found.type->offset() + std::uint64_t{element} * found.type->size();
    if (offset + found.type->size() > parameters().Get(found.argument)->size())
      throw_inconsistent();
  }
  found.offset = offset;
  return found.type != nullptr ? std::optional(found) : std::nullopt;
}

const format::Constant* EntryView::constant(std::string_view name) const {
  for (const format::Constant* each : items(entry->constants())) {
    if (view(each->name()) == name) return each;
  }
  return nullptr;
}

EntryView entry_of(const format::Index& index, const Recipe& recipe) {
  return {recipe.options,
          at(recipe.variant->entries(), at(index.kernels(), recipe.kernel)->member())};
}

bool is_integer(const format::Parameter& type) {
  using format::ValueKind;
  return type.enumeration() ||
         (type.kind() >= ValueKind::boolean && type.kind() <= ValueKind::unsigned_integer);
}

std::uint32_t element_bytes(const format::Parameter& pointer) {
  if (pointer.element() == format::ValueKind::nothing) return 1;
  return pointer.record_size() != 0 ? pointer.record_size() : pointer.element_size();
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
