// What the host and the kernels of everything.yaml both see.
#pragma once

namespace stored {

struct Choices {
  char letter;
  short at[2];
};

#ifdef __CUDACC__
__device__ int first(int value);
__device__ int second(int value);
#endif

}  // namespace stored
