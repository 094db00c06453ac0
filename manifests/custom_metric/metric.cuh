// The function that the caller supplies.
#pragma once

namespace pairs {

__device__ float metric(float a, float b);

}  // namespace pairs
