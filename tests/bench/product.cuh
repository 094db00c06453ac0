// c = a b, by tiles in shared memory. Each thread computes Rows x Columns of c.
#pragma once

template <int ThreadsX, int ThreadsY, int Rows, int Columns, int Depth>
__global__ void __launch_bounds__(ThreadsX* ThreadsY)
    product(const float* a, const float* b, float* c, int m, int n, int k) {
  constexpr int threads = ThreadsX * ThreadsY;
  constexpr int height = ThreadsY * Rows;
  constexpr int width = ThreadsX * Columns;
  __shared__ float left[height][Depth + 1];
  __shared__ float right[Depth][width];
  const int thread = threadIdx.y * ThreadsX + threadIdx.x;
  const int top = blockIdx.y * height;
  const int first = blockIdx.x * width;

  float sums[Rows][Columns] = {};
  for (int start = 0; start < k; start += Depth) {
    for (int i = thread; i < height * Depth; i += threads) {
      const int row = top + i / Depth;
      const int step = start + i % Depth;
      left[i / Depth][i % Depth] = row < m && step < k ? a[row * k + step] : 0;
    }
    for (int i = thread; i < Depth * width; i += threads) {
      const int step = start + i / width;
      const int column = first + i % width;
      right[i / width][i % width] = step < k && column < n ? b[step * n + column] : 0;
    }
    __syncthreads();
    for (int step = 0; step < Depth; ++step) {
      for (int y = 0; y < Rows; ++y) {
        for (int x = 0; x < Columns; ++x)
          sums[y][x] +=
              left[y * ThreadsY + threadIdx.y][step] * right[step][x * ThreadsX + threadIdx.x];
      }
    }
    __syncthreads();
  }
  for (int y = 0; y < Rows; ++y) {
    for (int x = 0; x < Columns; ++x) {
      const int row = top + y * ThreadsY + threadIdx.y;
      const int column = first + x * ThreadsX + threadIdx.x;
      if (row < m && column < n) c[row * n + column] = sums[y][x];
    }
  }
}
