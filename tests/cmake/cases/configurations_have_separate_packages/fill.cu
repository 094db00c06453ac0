// Differs between configurations, and checks that NDEBUG follows them.
#if defined(NDEBUG) != RELEASE
#error "NDEBUG belongs to the Release configuration"
#endif

__global__ void fill(int* out) { *out = RELEASE; }
