// libFuzzer's way in. KERNPACK_FUZZ_TARGET names the parser.
#include <cstdint>

#include "base/system.hpp"
#include "targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, size_t size) {
  static const std::string target = kernpack::detail::environment("KERNPACK_FUZZ_TARGET");
  feed(target, {reinterpret_cast<const char*>(bytes), size});
  return 0;
}
