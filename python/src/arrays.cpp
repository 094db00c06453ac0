#include "arrays.hpp"

#include <deque>

namespace kernpack::python {
namespace {

const dlpack::Exchange* exchange_of(nb::handle type) {
  constexpr const char* name = "dlpack_exchange_api";
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), name) == 0) return nullptr;
  const auto* table = static_cast<dlpack::Exchange*>(PyCapsule_GetPointer(capsule.ptr(), name));
  while (table != nullptr && table->major != 1) table = table->older;
  return table;
}

void require_success(int status) {
  if (status != 0) throw nb::python_error();
}

}  // namespace

Stream Producer::current_stream(int device) const {
  if (exchange == nullptr)
    return reinterpret_cast<Stream>(nb::cast<std::uintptr_t>(framework.attr("stream")(device)));
  void* stream = nullptr;
  require_success(exchange->current_stream(dlpack::cuda_device, device, &stream));
  return static_cast<Stream>(stream);
}

const Producer* producer_of(nb::handle object) {
  // The interpreter's lock guards it.
  static auto& known = *new std::deque<Producer>;
  const nb::handle type = object.type();
  for (const Producer& each : known) {
    if (each.type.is(type)) return &each;
  }
  const dlpack::Exchange* const exchange = exchange_of(type);
  if (exchange == nullptr && !nb::hasattr(type, "__dlpack__")) return nullptr;
  const nb::object framework =
      nb::module_::import_("kernpack._frameworks").attr("framework_of")(type);
  Producer added{nb::borrow(type),
                 framework,
                 exchange,
                 exchange != nullptr || nb::cast<bool>(framework.attr("has_stream")),
                 nb::cast<bool>(framework.attr("read_only")),
                 nb::cast<bool>(framework.attr("writable"))};
  return &known.emplace_back(std::move(added));
}

ArrayView::ArrayView(nb::handle array, const Producer& producer,
                     const std::optional<Stream>& stream) {
  const dlpack::Exchange* const exchange = producer.exchange;
  if (exchange != nullptr && exchange->borrow != nullptr && producer.writable) {
    require_success(exchange->borrow(array.ptr(), &tensor_));
  } else if (exchange != nullptr) {
    dlpack::Versioned* owned = nullptr;
    require_success(exchange->own(array.ptr(), &owned));
    owned_.reset(owned);
    tensor_ = owned->tensor;
    flags_ = owned->flags;
  } else {
    const nb::object ordered =
        stream ? nb::cast(reinterpret_cast<std::uintptr_t>(*stream)) : nb::none();
    capsule_ = producer.framework.attr("export")(array, ordered);
    read_capsule();
  }
  if (producer.read_only) flags_ |= dlpack::read_only_flag;
  if (type().kind == detail::NumberType::Kind::complex)
    producer.framework.attr("check_complex")(array);
}

void ArrayView::read_capsule() {
  if (PyCapsule_IsValid(capsule_.ptr(), "dltensor") != 0) {
    tensor_ =
        static_cast<dlpack::Unversioned*>(PyCapsule_GetPointer(capsule_.ptr(), "dltensor"))->tensor;
    return;
  }
  const auto* const held =
      static_cast<dlpack::Versioned*>(PyCapsule_GetPointer(capsule_.ptr(), "dltensor_versioned"));
  if (held == nullptr) throw nb::python_error();
  if (held->major != 1) {
    PyErr_Format(PyExc_BufferError, "it comes in DLPack %u, and version 1 was asked for",
                 held->major);
    throw nb::python_error();
  }
  tensor_ = held->tensor;
  flags_ = held->flags;
}

std::int64_t ArrayView::stride(size_t dimension) const {
  if (tensor_.strides != nullptr) return tensor_.strides[dimension];
  std::int64_t step = 1;
  while (++dimension < rank()) step *= size(dimension);
  return step;
}

bool ArrayView::is_empty() const {
  for (size_t i = 0; i < rank(); ++i) {
    if (size(i) == 0) return true;
  }
  return false;
}

bool ArrayView::is_contiguous() const {
  std::int64_t step = 1;
  for (size_t i = rank(); i-- > 0; step *= size(i)) {
    if (size(i) > 1 && stride(i) != step) return is_empty();
  }
  return true;
}

}  // namespace kernpack::python
