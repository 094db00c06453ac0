// The kernel of version1.kernpack.
#include <kernpack/device_error.cuh>

namespace old {

__device__ int calls;

template <class T>
__device__ void apply_body(T* value) {
  if (*value < 0) KERNPACK_RAISE("{} is negative", *value);
  *value = change(*value);
  calls = 1;
}

}  // namespace old
