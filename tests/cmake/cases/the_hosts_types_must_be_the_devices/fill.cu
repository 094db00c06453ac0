// A kernel that takes that type.
#include "real.hpp"

__global__ void fill(Real* out) { *out = 1; }
