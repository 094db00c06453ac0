// Each block multiplies a 64 x 16 tile of `a` by the transpose of the 8 x 16 matrix `b`.
#pragma once

#include <cuda_fp16.h>

namespace tiles {

constexpr int m = 64;
constexpr int n = 8;
constexpr int k = 16;
constexpr int threads = 128;

}  // namespace tiles
