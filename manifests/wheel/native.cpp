// Binds the package's kernel to any array that speaks DLPack.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <cstdint>
#include <string>

#include <axpy/kernels.hpp>

namespace {

namespace nb = nanobind;

template <class T>
using Vector = nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cuda>;

template <class T>
void update(double a, const Vector<const T>& x, const Vector<T>& y, std::uintptr_t stream) {
  if (x.size() != y.size()) throw nb::value_error("x and y differ in length");
  if (x.device_id() != y.device_id()) throw nb::value_error("x and y are on different devices");
  if (y.size() == 0) return;
  constexpr std::size_t block = 256;
  const std::size_t grid = std::min<std::size_t>((y.size() + block - 1) / block, 4096);
  // The first launch links the kernel, and other threads need not wait for that.
  const nb::gil_scoped_release unlocked;
  axpy::update<T>().launch(
      {.grid = grid, .block = block, .stream = reinterpret_cast<kernpack::Stream>(stream)},
      y.size(), static_cast<T>(a), x.data(), y.data());
}

template <class T>
void bind_update(nb::module_& module) {
  // A converted array would be a copy, and the update would be lost.
  module.def("update", update<T>, nb::arg("a"), nb::arg("x").noconvert(), nb::arg("y").noconvert(),
             nb::arg("stream"));
}

nb::bytes link_for(int major, int minor) {
  const std::string code = axpy::update<float>().link_for({major, minor});
  return nb::bytes(code.data(), code.size());
}

}  // namespace

NB_MODULE(_native, module) {
  bind_update<float>(module);
  bind_update<double>(module);
  module.def("link_for", link_for, nb::arg("major"), nb::arg("minor"),
             "The float32 kernel's machine code for a device that need not be present.");
}
