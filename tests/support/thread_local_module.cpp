// A module whose thread-local block is allocated on its first use, as nvJitLink's is.
#include <array>

extern "C" [[gnu::visibility("default")]] void* thread_local_block() {
  thread_local std::array<void*, 2> block;
  return &block;
}
