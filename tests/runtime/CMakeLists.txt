# Tests of the runtime that need no GPU. They run under AddressSanitizer and
# UndefinedBehaviorSanitizer, and those with threads also under ThreadSanitizer.
file(GLOB runtime_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/runtime/src/*/*.cpp")

function(add_sanitized_tests name prefix sanitizers kernels)
  add_executable(${name} ${ARGN} fake_driver.cpp ${runtime_sources})
  add_dependencies(${name} kernpack_runtime)
  # As one file the runtime compiles in a fifth of the time. So its file-local names must differ.
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${runtime_sources} PROPERTIES UNITY_GROUP runtime)
  target_compile_options(${name} PRIVATE -fsanitize=${sanitizers} -fno-sanitize-recover=all)
  target_link_options(${name} PRIVATE -fsanitize=${sanitizers})
  target_link_libraries(${name} PRIVATE kernpack_test_settings ${kernels} Threads::Threads ${CMAKE_DL_LIBS})
  gtest_discover_tests(${name} TEST_PREFIX ${prefix} NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
endfunction()

add_sanitized_tests(runtime_tests runtime. address,undefined fixture_kernels
  cache_test.cpp caller_code_test.cpp kernel_test.cpp launch_test.cpp linker_test.cpp
  package_test.cpp per_thread.cpp process_test.cpp selection_test.cpp threads_test.cpp)
add_sanitized_tests(thread_tests tsan. thread fixture_kernels_thread threads_test.cpp)

add_test(NAME runtime.is_small_hidden_and_self_contained
  COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/footprint_test.sh" "$<TARGET_FILE:kernpack_c>"
          "$<TARGET_FILE:kernpack_runtime>" "$<CONFIG>")
