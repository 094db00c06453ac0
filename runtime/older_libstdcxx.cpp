// What GCC 13 and 14 call in their own libstdc++, and that of GCC 12 lacks. With these, a static
// runtime that was built with the former links into a program that is built with the latter.
#include <exception>
#include <string>

#if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE >= 13 && _GLIBCXX_USE_CXX11_ABI
#include <cxxabi.h>

template void std::string::_M_replace_cold(char*, size_type, const char*, size_type, size_type);

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the compiler's name
extern "C" [[gnu::weak, noreturn]] void __cxa_call_terminate(void* exception) noexcept {
  if (exception != nullptr) abi::__cxa_begin_catch(exception);
  std::terminate();
}
#endif
