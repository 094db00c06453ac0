// Follows a Pattern: fills in the arguments of one call, and checks its arrays.
#include <cstring>

#include "errors.hpp"
#include "pattern.hpp"

namespace kernpack::python {

using namespace detail;

namespace {

/// As Python prints a tuple.
std::string describe_sizes(const std::vector<std::int64_t>& sizes) {
  return concat('(', join(sizes), sizes.size() == 1 ? ",)" : ")");
}

std::string describe_view(const ArrayView& view, bool strides) {
  std::vector<std::int64_t> sizes(view.rank());
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = strides ? view.stride(i) : view.size(i);
  return describe_sizes(sizes);
}

std::string as_written(const Formulas& sizes, std::uint32_t lanes) {
  const auto text = [](const Formula& each) { return view(each.expression().text()); };
  return concat('[', join(sizes, ", ", text), lanes > 1 ? concat(", ", lanes) : "", ']');
}

}  // namespace

Pattern::Arguments::Arguments(const Pattern& pattern, Given& given)
    : bytes_(static_cast<char*>(memory_.allocate(pattern.initial_.size() + 1, 16))),
      addresses_(&memory_) {
  std::copy_n(pattern.initial_.data(), pattern.initial_.size(), bytes_);
  addresses_.reserve(pattern.starts_.size());
  for (const std::uint32_t start : pattern.starts_) addresses_.push_back(bytes_ + start);
  for (const auto& [value, leaf] : pattern.scalars_)
    write_value(leaf, given.values[value].object, bytes_);

  const std::span<const Array> arrays(pattern.arrays);
  for (const Array& array : arrays.first(pattern.given_arrays))
    take(array, *given.values[array.value].array);
  for (const Array& array : arrays.subspan(pattern.given_arrays)) {
    std::vector<std::int64_t> shape;
    for (const Formula& size : array.plan->shape) shape.push_back(size(addresses()));
    if (array.lanes > 1) shape.push_back(array.lanes);
    if (std::ranges::any_of(shape, [](std::int64_t size) { return size < 0; }))
      refuse_argument(array.leaf.path, "cannot have the shape " + describe_sizes(shape));
    take(array, *given.allocate(shape, array.type, array.leaf.path).array);
  }
  for (const Array& array : arrays) check_shape(array, *given.values[array.value].array);
}

void Pattern::Arguments::take(const Array& array, const ArrayView& view) {
  const std::string& path = array.leaf.path;
  const std::uintptr_t address = view.address();
  if (array.is_written && view.is_read_only())
    refuse_argument(path, "is read-only, and the kernel may write it");
  if ((address & (array.alignment - 1)) != 0 && !view.is_empty())
    refuse_argument(path, concat("must be aligned to ", array.alignment, " bytes, and is not"));
  if (address == 0 && !view.is_empty()) refuse_argument(path, "has no memory");
  std::memcpy(bytes_ + array.leaf.start, &address, sizeof address);
  if (array.plan == nullptr) return;
  if (view.rank() != array.plan->shape.size() + (array.lanes > 1 ? 1 : 0)) {
    refuse_argument(path, concat("has the shape ", describe_view(view, false), ", but must have ",
                                 as_written(array.plan->shape, array.lanes)));
  }
  for (const Tie& tie : array.ties) {
    if (!tie.is_stride) {
      write_integer(tie.size, view.size(tie.dimension), bytes_);
    } else if (!tie.is_repeat || view.size(tie.dimension) > 1) {
      write_integer(tie.size, view.stride(tie.dimension) / array.lanes, bytes_);
    }
  }
}

void Pattern::Arguments::check_shape(const Array& array, const ArrayView& view) const {
  const std::string& path = array.leaf.path;
  const size_t rank = array.plan != nullptr ? array.plan->shape.size() : 0;
  const bool has_lanes = array.plan != nullptr && array.lanes > 1;
  bool agrees = !has_lanes || view.size(rank) == array.lanes;
  for (size_t i = 0; i < rank; ++i) agrees &= view.size(i) == array.plan->shape[i](addresses());
  if (!agrees) {
    refuse_argument(path, concat("has the shape ", describe_view(view, false), ", but must have ",
                                 describe(array.plan->shape, array.lanes)));
  }
  if (array.plan == nullptr || array.plan->strides.empty()) {
    if (view.is_contiguous()) return;
    refuse_argument(path,
                    concat("must be contiguous, but has the shape ", describe_view(view, false),
                           " and the strides ", describe_view(view, true)));
  }
  agrees = !has_lanes || view.stride(rank) == 1;
  for (size_t i = 0; i < rank; ++i) {
    const std::int64_t stride = view.stride(i);
    agrees &= view.size(i) <= 1 || (stride % array.lanes == 0 &&
                                    stride / array.lanes == array.plan->strides[i](addresses()));
  }
  if (agrees || view.is_empty()) return;
  refuse_argument(path, concat("has the strides ", describe_view(view, true), ", but must have ",
                               describe(array.plan->strides, 1),
                               has_lanes ? concat(", in groups of ", array.lanes) : ""));
}

std::string Pattern::Arguments::describe(const Formulas& sizes, std::uint32_t lanes) const {
  std::vector<std::int64_t> values;
  for (const Formula& size : sizes) values.push_back(size(addresses()));
  if (lanes > 1) values.push_back(lanes);
  return concat(as_written(sizes, lanes), ", which is ", describe_sizes(values));
}

}  // namespace kernpack::python
