// AddressSanitizer's settings for the program that the tests run, many hundred times.

// NVIDIA's compilers allocate so often that recording each stack doubles a link's time. Leaks are
// left to the tests that call the compiler in their own process. One test preloads a linker.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the sanitizer's name
extern "C" const char* __asan_default_options() {
  return "malloc_context_size=0:quarantine_size_mb=32:detect_leaks=0:verify_asan_link_order=0";
}
