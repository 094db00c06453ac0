// The sanitizers' settings.

// NVIDIA's libraries keep memory until the process ends, and are not built for ThreadSanitizer.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the sanitizers' names
extern "C" const char* __lsan_default_suppressions() {
  return "leak:libnvJitLink\nleak:libnvrtc\n";
}
extern "C" const char* __lsan_default_options() { return "print_suppressions=0"; }
extern "C" const char* __tsan_default_suppressions() {
  // The loader's own lock guards the names that dl_iterate_phdr gives, unseen by the sanitizer.
  return "called_from_lib:libnvJitLink.so\ncalled_from_lib:libnvrtc.so\nrace:loaded_libraries\n";
}
extern "C" const char* __tsan_default_options() { return "halt_on_error=1:die_after_fork=0"; }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
