// Compiles only with the flags and the standard that test.sh gives.
static_assert(sizeof(FROM_FLAGS) == sizeof("a b") && FROM_DEBUG_FLAGS && __cplusplus >= 202002L);
#if defined(FROM_RELEASE_FLAGS) || defined(NDEBUG)
#error "the flags are those of another configuration"
#endif

__global__ void fill(int* out) { *out = 1; }
