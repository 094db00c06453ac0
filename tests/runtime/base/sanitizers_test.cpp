// The settings of support/sanitizers.cpp leave a leak check that is right, and that ends.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <sanitizer/lsan_interface.h>

#include <cstdint>
#include <cstdlib>

namespace {

constexpr std::uintptr_t page_size = 4096;
constexpr std::uintptr_t block_size = 16;
constexpr std::uintptr_t red_zone = 16;

std::uintptr_t place_in_page(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % page_size;
}

// The sanitizer's allocator hands out blocks of one size in a row.
void use_up_a_page() {
  for (std::uintptr_t used = 0; used < page_size; used += block_size) {
    void* block = std::malloc(block_size);
    const bool last = place_in_page(block) + block_size == page_size;
    std::free(block);
    if (last) return;
  }
}

TEST(LeakCheck, FollowsAThreadLocalBlockAtTheStartOfAPage) {
  void* module = dlopen(KERNPACK_THREAD_LOCAL_MODULE, RTLD_NOW);
  ASSERT_NE(module, nullptr);
  const auto get_block = reinterpret_cast<void* (*)()>(dlsym(module, "thread_local_block"));
  use_up_a_page();
  auto* const block = static_cast<int**>(get_block());
  if (place_in_page(static_cast<void*>(block)) != red_zone) {
    GTEST_SKIP() << "the allocator put the block elsewhere";
  }

  *block = new int;
  EXPECT_EQ(__lsan_do_recoverable_leak_check(), 0);
  delete *block;
}

}  // namespace
