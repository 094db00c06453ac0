// Calls the slot.
template <int Size>
__global__ void fill(int* out) {
  *out = Size * value();
}
