// Looks at the arrays of any framework, through DLPack.
#pragma once

#include <memory>
#include <optional>

#include <kernpack/launch.hpp>

#include "call/numbers.hpp"
#include "dlpack.hpp"

namespace kernpack::python {

namespace nb = nanobind;

/// What is known of one type of array. It is never destroyed.
struct Producer {
  nb::object type;
  /// A `Framework` of kernpack._frameworks.
  nb::object framework;
  const dlpack::Exchange* exchange = nullptr;
  bool has_stream = false;
  /// Either holds for all its arrays, whatever their flags say.
  bool read_only = false, writable = false;

  [[nodiscard]] Stream current_stream(int device) const;
};

/// Null if the object is no array.
const Producer* producer_of(nb::handle object);

/// A view that lasts while the array and this do.
class ArrayView {
 public:
  /// Without a stream, the producer is not asked to order anything.
  ArrayView(nb::handle array, const Producer& producer, const std::optional<Stream>& stream);

  [[nodiscard]] bool is_on_gpu() const {
    return tensor_.device.device_type == dlpack::cuda_device ||
           tensor_.device.device_type == dlpack::managed_device;
  }
  [[nodiscard]] int device() const { return tensor_.device.device_id; }
  [[nodiscard]] std::uintptr_t address() const {
    return reinterpret_cast<std::uintptr_t>(tensor_.data) + tensor_.byte_offset;
  }
  /// A type of several lanes has no bits, and so equals no other.
  [[nodiscard]] detail::NumberType type() const {
    return {static_cast<detail::NumberType::Kind>(tensor_.dtype.code),
            tensor_.dtype.lanes == 1 ? tensor_.dtype.bits : std::uint8_t{0}};
  }
  [[nodiscard]] size_t rank() const { return tensor_.ndim; }
  [[nodiscard]] std::int64_t size(size_t dimension) const { return tensor_.shape[dimension]; }
  [[nodiscard]] std::int64_t stride(size_t dimension) const;
  [[nodiscard]] bool is_empty() const;
  [[nodiscard]] bool is_contiguous() const;
  [[nodiscard]] bool is_read_only() const { return (flags_ & dlpack::read_only_flag) != 0; }
  [[nodiscard]] bool is_copy() const { return (flags_ & dlpack::copied_flag) != 0; }

 private:
  struct Release {
    void operator()(dlpack::Versioned* owned) const {
      if (owned->release != nullptr) owned->release(owned);
    }
  };

  void read_capsule();

  dlpack::Tensor tensor_;
  std::uint64_t flags_ = 0;
  std::unique_ptr<dlpack::Versioned, Release> owned_;
  /// It is never marked as used, so it releases its tensor itself.
  nb::object capsule_;
};

}  // namespace kernpack::python
