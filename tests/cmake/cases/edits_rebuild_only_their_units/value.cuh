// Fills the slot, from a header that the manifest does not name.
#include "nested.cuh"

__device__ inline int constant() { return nested; }
