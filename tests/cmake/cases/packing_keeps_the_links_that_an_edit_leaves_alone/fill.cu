// A kernel that calls one slot.
template <int (*Value)()>
__global__ void fill(int* out) {
  *out = Value();
}
