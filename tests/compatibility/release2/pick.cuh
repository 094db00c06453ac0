#pragma once

namespace stored {

// It is large enough to be stored as a run of its own.
__constant__ int table[2048] = {10, 20, 30};

__global__ void pick(Choices choices, int* out, int /*count*/) {
  out[blockIdx.x] = table[choices.at[0]] + table[choices.at[1]] + choices.letter;
}

}  // namespace stored
