// The slot of version1.kernpack.
#pragma once

namespace old {

__device__ float change(float value);

template <int Step>
__device__ float change_by(float value) {
  return value + Step;
}

}  // namespace old
