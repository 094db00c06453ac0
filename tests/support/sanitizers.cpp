// The sanitizers' settings.

// NVIDIA's libraries keep memory until the process ends, and are not built for ThreadSanitizer.
//
// When a loaded library's thread-local block starts 16 bytes into a page, GCC 12's sanitizers take
// the bytes before it for its bounds, and crash. So they do not track such blocks. The leak check
// still follows them, as it does all that the loader allocates.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the sanitizers' names
extern "C" const char* __lsan_default_suppressions() {
  return "leak:libnvJitLink\nleak:libnvrtc\n";
}
extern "C" const char* __lsan_default_options() {
  return "print_suppressions=0:intercept_tls_get_addr=0";
}
extern "C" const char* __tsan_default_suppressions() {
  // The loader's own lock guards the names that dl_iterate_phdr gives, unseen by the sanitizer.
  return "called_from_lib:libnvJitLink.so\ncalled_from_lib:libnvrtc.so\nrace:loaded_libraries\n";
}
extern "C" const char* __tsan_default_options() {
  return "halt_on_error=1:die_after_fork=0:intercept_tls_get_addr=0";
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
