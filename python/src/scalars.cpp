#include "scalars.hpp"

#include <cuda_fp8.h>

#include <cstring>

#include "errors.hpp"

namespace kernpack::python {

namespace nb = nanobind;
using namespace detail;

namespace {

template <class T>
void write_as(const Leaf& leaf, T value, char* arguments) {
  std::memcpy(arguments + leaf.start, &value, std::min<size_t>(sizeof value, leaf.size));
}

[[noreturn]] void refuse_kind(const Leaf& leaf, std::string_view wanted, nb::handle value) {
  PyErr_Clear();
  refuse_argument(leaf.path, concat("must be ", wanted, ", not ", nb::inst_name(value).c_str()));
}

[[noreturn]] void refuse_size(const Leaf& leaf, std::string_view value) {
  PyErr_Clear();
  refuse_argument(leaf.path, concat("would be ", value, ", which does not fit its type, ",
                                    leaf.type != nullptr ? describe_type(*leaf.type) : "int64"));
}

void write_index(const Leaf& leaf, nb::handle value, char* arguments) {
  if (PyIndex_Check(value.ptr()) == 0)
    refuse_kind(leaf, leaf.is_pointer() ? "an array, an address or None" : "an integer", value);
  int overflow = 0;
  const long long number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (number == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  if (overflow == 0) return write_integer(leaf, number, arguments);
  const unsigned long long wide = PyLong_AsUnsignedLongLong(nb::int_(value).ptr());
  const bool is_uint64 = leaf.number == NumberType{NumberType::Kind::unsigned_integer, 64};
  if (PyErr_Occurred() == nullptr && is_uint64) return write_as(leaf, wide, arguments);
  PyErr_Clear();
  refuse_size(leaf, nb::str(value).c_str());
}

void write_complex(const Leaf& leaf, double real, double imaginary, char* arguments) {
  if (leaf.size == 16) return write_as(leaf, std::array{real, imaginary}, arguments);
  write_as(leaf, std::array{static_cast<float>(real), static_cast<float>(imaginary)}, arguments);
}

void write_bytes(const Leaf& leaf, nb::handle value, char* arguments) {
  if (PyLong_Check(value.ptr()) || PyObject_CheckBuffer(value.ptr()) == 0) {
    const bool has_layout = leaf.type != nullptr && leaf.type->layout() >= 0;
    refuse_kind(leaf,
                has_layout ? "a struct's members, or its bytes"
                           : concat(leaf.size, " bytes, such as a ctypes or NumPy value, since ",
                                    "the package has no layout for its type"),
                value);
  }
  const auto bytes = nb::steal<nb::bytes>(PyBytes_FromObject(value.ptr()));
  if (!bytes.is_valid()) throw nb::python_error();
  if (bytes.size() != leaf.size)
    refuse_argument(leaf.path, concat("must have ", leaf.size, " bytes, but has ", bytes.size()));
  std::memcpy(arguments + leaf.start, bytes.c_str(), leaf.size);
}

}  // namespace

void write_integer(const Leaf& leaf, std::int64_t value, char* arguments) {
  if (leaf.type != nullptr && !fits(value, *leaf.type)) refuse_size(leaf, concat(value));
  write_as(leaf, std::array<std::int64_t, 2>{value, value < 0 ? -1 : 0}, arguments);
}

void write_real(const Leaf& leaf, double value, char* arguments) {
  using enum NumberType::Kind;
  const NumberType::Kind kind = leaf.number->kind;
  if (kind == floating && leaf.size == 4)
    return write_as(leaf, static_cast<float>(value), arguments);
  if (kind == floating && leaf.size == 8) return write_as(leaf, value, arguments);
  if (kind == floating) return write_as(leaf, __double2half(value), arguments);
  if (kind == bfloat) return write_as(leaf, __double2bfloat16(value), arguments);
  if (kind == e4m3) return write_as(leaf, __nv_fp8_e4m3(value), arguments);
  if (kind == e5m2) return write_as(leaf, __nv_fp8_e5m2(value), arguments);
  if (kind == complex) return write_complex(leaf, value, 0, arguments);
  refuse_argument(leaf.path, "must be given as its bytes");
}

void write_value(const Leaf& leaf, nb::handle value, char* arguments) {
  using enum NumberType::Kind;
  if (value.is_none() && (leaf.is_pointer() || (!leaf.number && leaf.size == sizeof(void*))))
    return write_as(leaf, std::uintptr_t{0}, arguments);
  if (leaf.is_pointer()) return write_index(leaf, value, arguments);
  if (!leaf.number || leaf.number->kind == e8m0) return write_bytes(leaf, value, arguments);
  const NumberType::Kind kind = leaf.number->kind;
  if (kind == signed_integer || kind == unsigned_integer || kind == boolean)
    return write_index(leaf, value, arguments);
  if (kind == complex && nb::hasattr(value, "imag")) {
    return write_complex(leaf, nb::cast<double>(value.attr("real")),
                         nb::cast<double>(value.attr("imag")), arguments);
  }
  const double real = PyFloat_AsDouble(value.ptr());
  if (real == -1 && PyErr_Occurred() != nullptr) refuse_kind(leaf, "a real number", value);
  write_real(leaf, real, arguments);
}

}  // namespace kernpack::python
