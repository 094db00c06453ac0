// What the tests on a GPU share.
#pragma once

#include <cuda_runtime_api.h>

#include <fixture/kernels.hpp>

#include "support/sandbox.hpp"

/// Host memory that kernels can use.
template <class T>
class Mapped {
 public:
  explicit Mapped(size_t count, T value = {}) {
    void* memory = nullptr;
    EXPECT_EQ(cudaMallocHost(&memory, count * sizeof(T)), cudaSuccess);
    values_ = static_cast<T*>(memory);
    std::fill_n(values_, count, value);
  }
  Mapped(const Mapped&) = delete;
  Mapped& operator=(const Mapped&) = delete;
  ~Mapped() { cudaFreeHost(static_cast<void*>(values_)); }

  [[nodiscard]] T* get() const { return values_; }
  T& operator[](size_t i) const { return values_[i]; }

 private:
  T* values_;
};

class OnGpu : public Sandbox {
 protected:
  void SetUp() override {
    if (cudaFree(nullptr) != cudaSuccess) GTEST_SKIP() << "there is no GPU";
    hopper = kernpack::Capability::current() == kernpack::Capability{9, 0};
  }

  /// A package of its own, so that nothing is in memory yet.
  static kernpack::Package fresh() {
    return kernpack::Package::open(fixture_file("fixture.kernpack"));
  }

  /// The kernel that gives 2 * op(value).
  static kernpack::Kernel doubling(const kernpack::KernelOptions& options = {}) {
    return fresh().kernel("scale", {{"type", "f32"}, {"factor", 2}, {"op", "negate"}}, options);
  }

  static float apply(const kernpack::Kernel& scale, float value) {
    const Mapped<float> values(1, value);
    scale.launch({.grid = 1, .block = 32}, values.get(), 1);
    scale.check();
    return values[0];
  }

  bool hopper = false;
};
