#include <vendor.h>

__global__ void fill(int* out) { *out = vendor_value() + DIRECT + ARGUMENT + OWN; }
