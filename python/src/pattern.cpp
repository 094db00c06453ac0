// Works out a Pattern. arguments.cpp follows one.
#include "pattern.hpp"

#include <algorithm>

#include "errors.hpp"

namespace kernpack::python {

using namespace detail;

Pattern::Pattern(const EntryView& entry, std::span<const size_t> sizes, const CallPlan* plan,
                 std::span<const Mark> marks, const Paths& paths)
    : entry_(entry),
      plan_(plan),
      parameter_count_(sizes.size()),
      sizes_(sizes.begin(), sizes.end()) {
  constexpr std::uint32_t largest = 1U << 16U;
  sizes_.resize(sizes.size() + (plan != nullptr ? plan->sizes.size() : 0), sizeof(std::int64_t));
  for (const std::uint32_t size : sizes_) {
    if (size > largest) throw_inconsistent();
    starts_.push_back(initial_.size());
    initial_.resize(initial_.size() + (size + 15) / 16 * size_t{16});
  }
  set_.resize(initial_.size());

  for (size_t i = 0; i < marks.size(); ++i) {
    // A size that only another case has is offered to every call.
    const bool is_unused = marks[i].kind == Mark::Kind::none && marks[i].path >= parameter_count_ &&
                           is_identifier(paths[marks[i].path]);
    if (!is_unused) add_given(marks[i], i, leaf_for(marks[i].path, paths));
  }
  given_arrays = arrays.size();
  if (plan != nullptr) {
    std::vector<std::uint32_t> tied;
    for (const bool strides : {false, true}) {
      for (Array& array : arrays) add_ties(array, strides, tied);
    }
    add_defaults();
    add_results(marks.size());
    for (Array& array : std::span(arrays).subspan(given_arrays)) add_ties(array, true, tied);
    for (const ArrayPlan& array : plan->arrays) {
      if (array.stored->optional()) set(leaf_named(view(array.stored->name())));
    }
  }
  for (std::uint32_t i = 0; i < parameter_count_; ++i) require_set(leaf_for(i, paths));
  for (const Array& array : arrays) require_sizes(array);
  for (size_t i = 0; plan != nullptr && i < plan->sizes_needed; ++i)
    require_set(leaf_named(plan->sizes[i]));
}

Leaf Pattern::leaf_at(std::string path, const Operand& operand) const {
  return {std::move(path), starts_[operand.argument] + operand.offset, operand.type->size(),
          operand.type, number_of(*operand.type)};
}

Leaf Pattern::leaf_for(std::uint32_t number, const Paths& paths) const {
  if (number >= parameter_count_) return leaf_named(with_members_named(entry_, paths[number]));
  const auto& parameters = entry_.parameters();
  if (number >= parameters.size() || parameters.Get(number)->kind() == format::ValueKind::unknown)
    return {paths[number], starts_[number], sizes_[number]};
  return leaf_at(paths[number], {number, 0, parameters.Get(number)});
}

Leaf Pattern::leaf_named(std::string_view path) const {
  if (const auto operand = entry_.find(path)) return leaf_at(std::string(path), *operand);
  for (size_t i = 0; plan_ != nullptr && i < plan_->sizes.size(); ++i) {
    if (plan_->sizes[i] != path) continue;
    return {std::string(path), starts_[parameter_count_ + i], sizeof(std::int64_t), nullptr,
            NumberType{NumberType::Kind::signed_integer, 64}};
  }
  const std::string_view owner = path.substr(0, path.rfind('.'));
  const auto outer = owner != path ? entry_.find(owner) : std::nullopt;
  if (!outer || outer->type->layout() < 0)
    refuse_argument(path, "is not in the parameter's recorded layout");
  std::vector<std::string> members;
  for (const format::Parameter* each : entry_.members(*outer->type)) {
    members.push_back(concat(view(each->name()), join(items(each->lengths()), "", [](auto length) {
                               return concat('[', length, ']');
                             })));
  }
  throw BadArgument(
      unknown_name("member", path.substr(owner.size() + 1), concat("of '", owner, "'"), members));
}

const ArrayPlan* Pattern::plan_for(const Leaf& leaf) const {
  if (plan_ == nullptr) return nullptr;
  const auto found = std::ranges::find(
      plan_->arrays, leaf.path, [](const ArrayPlan& each) { return view(each.stored->name()); });
  return found != plan_->arrays.end() ? &*found : nullptr;
}

/// One member of a union stands for all.
bool Pattern::is_set(const Leaf& leaf) const {
  return std::count(set_.begin() + leaf.start, set_.begin() + leaf.start + leaf.size, true) > 0;
}

void Pattern::set(const Leaf& leaf) { std::fill_n(set_.begin() + leaf.start, leaf.size, true); }

void Pattern::add_given(const Mark& mark, size_t position, const Leaf& leaf) {
  const bool has_shape = plan_for(leaf) != nullptr;
  const bool may_point =
      leaf.is_pointer() || (leaf.type == nullptr && !leaf.number && leaf.size == 8);
  if (mark.kind == Mark::Kind::none && (has_shape || !may_point)) return;
  set(leaf);
  if (mark.kind == Mark::Kind::array) {
    if (!may_point) refuse_argument(leaf.path, "is no pointer, so it takes no array");
    add_array(leaf, position, mark.type);
  } else if (has_shape) {
    refuse_argument(leaf.path, "must be an array that supports DLPack");
  } else {
    scalars_.emplace_back(position, leaf);
  }
}

void Pattern::add_array(const Leaf& leaf, size_t value, NumberType type) {
  Array& array = arrays.emplace_back(Array{leaf, value, type});
  // Nothing says that a parameter without a type is only read.
  array.is_written = leaf.type == nullptr || !leaf.type->constant();
  if (leaf.type == nullptr) return;
  const Elements elements(*leaf.type);
  if (!elements.accept(type)) throw BadArgument(wrong_type(leaf.path, {elements.name()}, type));
  array.alignment = elements.alignment;
  array.lanes = elements.lanes(type);
  array.plan = plan_for(leaf);
}

void Pattern::add_ties(Array& array, bool strides, std::vector<std::uint32_t>& tied) {
  if (array.plan == nullptr) return;
  const Formulas& formulas = strides ? array.plan->strides : array.plan->shape;
  for (std::uint32_t i = 0; i < formulas.size(); ++i) {
    if (!formulas[i].is_name()) continue;
    const Leaf size = leaf_named(view(at(formulas[i].expression().names(), 0)->text()));
    // The stride of a dimension of size 1 means nothing, so a later array may know better.
    const bool is_repeat = std::ranges::count(tied, size.start) > 0;
    if (is_set(size) && !is_repeat) continue;
    if (strides) tied.push_back(size.start);
    set(size);
    array.ties.push_back({size, i, strides, is_repeat});
  }
}

void Pattern::add_defaults() {
  for (const format::Default* each : items(plan_->call().defaults())) {
    const Leaf leaf = leaf_named(view(each->name()));
    if (is_set(leaf)) continue;
    if (!leaf.number || leaf.type == nullptr) throw_inconsistent();
    is_integer(*leaf.type) ? write_integer(leaf, each->integer(), initial_.data())
                           : write_real(leaf, each->real(), initial_.data());
    set(leaf);
  }
}

void Pattern::add_results(size_t given_count) {
  for (const flatbuffers::String* name : items(plan_->call().returns())) {
    const Leaf leaf = leaf_named(view(name));
    if (plan_for(leaf) == nullptr) throw_inconsistent();
    if (!is_set(leaf)) add_array(leaf, given_count++, Elements(*leaf.type).allocated());
    set(leaf);
    const auto array =
        std::ranges::find(arrays, leaf.path, [](const Array& each) { return each.leaf.path; });
    if (array == arrays.end())
      refuse_argument(leaf.path, "is a result, so it cannot be given as bytes");
    results.push_back(array->value);
  }
}

void Pattern::require_set(const Leaf& leaf) const {
  if (leaf.type == nullptr || leaf.type->layout() < 0 || leaf.number) {
    if (!is_set(leaf)) refuse_argument(leaf.path, "needs a value");
    return;
  }
  for (const format::Parameter* member : entry_.members(*leaf.type)) {
    if (member->layout() >= leaf.type->layout()) throw_inconsistent();
    std::uint64_t count = 1;
    for (const std::uint32_t length : items(member->lengths())) count *= length;
    for (std::uint64_t i = 0; i < count; ++i) {
      const std::uint64_t offset = member->offset() + i * member->size();
      if (offset + member->size() > leaf.size || i > leaf.size) throw_inconsistent();
      std::string indices;
      std::uint64_t span = count;
      for (const std::uint32_t length : items(member->lengths()))
        indices += concat('[', i / (span /= length) % length, ']');
      require_set({concat(leaf.path, '.', view(member->name()), indices),
                   static_cast<std::uint32_t>(leaf.start + offset), member->size(), member,
                   number_of(*member)});
    }
  }
}

void Pattern::require_sizes(const Array& array) const {
  if (array.plan == nullptr) return;
  for (const Formulas* formulas : {&array.plan->shape, &array.plan->strides}) {
    for (const Formula& formula : *formulas) {
      for (const Formula::Node& node : formula.nodes()) {
        if (node.operation == format::Operation::name && node.argument >= parameter_count_)
          require_set(leaf_named(plan_->sizes[node.argument - parameter_count_]));
      }
    }
  }
}

}  // namespace kernpack::python
