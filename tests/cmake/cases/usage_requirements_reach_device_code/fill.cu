// Compiles only if it gets every requirement that is meant for it, and no other.
#include <deep.cuh>

#if defined(WRONG_LANGUAGE) || defined(WRONG_COMPILER) || defined(WRONG_CONFIGURATION) || \
    defined(WRONG_LINK)
#error "a requirement leaked"
#endif
static_assert(__cplusplus >= 202002L && __CUDACC_RELAXED_CONSTEXPR__);
static_assert(from_header == 2 && FROM_OPTION == 3 && sizeof(TEXT) == sizeof("a, b"));
static_assert(FROM_DIRECTORY && FROM_TARGET && FROM_NEAR_IMPORT && FROM_FAR_IMPORT);
static_assert(RECENT && NAMED_LANGUAGE && BORROWED);

__global__ void fill(int* out) { *out = 1; }
