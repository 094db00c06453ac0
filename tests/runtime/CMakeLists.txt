# Tests of the runtime that need no GPU, in folders that mirror its own. They run under
# AddressSanitizer and UndefinedBehaviorSanitizer, and those with threads also under ThreadSanitizer.
file(GLOB runtime_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/runtime/core/*/*.cpp"
     "${PROJECT_SOURCE_DIR}/runtime/src/*.cpp" "${PROJECT_SOURCE_DIR}/runtime/src/*/*.cpp")

function(add_sanitized_runtime name sanitizers)
  add_library(${name} STATIC ${runtime_sources})
  target_sources(${name} INTERFACE "${PROJECT_SOURCE_DIR}/tests/support/sanitizers.cpp")
  # As one file the runtime compiles in a fifth of the time. So its file-local names must differ.
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${name} PUBLIC -O0 -fsanitize=${sanitizers} -fno-sanitize-recover=all)
  target_link_options(${name} PUBLIC -fsanitize=${sanitizers})
  target_link_libraries(${name} PUBLIC kernpack_internals Threads::Threads ${CMAKE_DL_LIBS}
                        "${KERNPACK_ZSTD_LIBRARY}")
  target_include_directories(${name} SYSTEM PRIVATE "${KERNPACK_ZSTD_INCLUDE_DIR}")
endfunction()
add_sanitized_runtime(sanitized_runtime address,undefined)
add_sanitized_runtime(thread_sanitized_runtime thread)

function(add_runtime_tests name prefix runtime kernels)
  add_executable(${name} ${ARGN} fake_devices.cpp)
  target_link_libraries(${name} PRIVATE kernpack_test_settings ${kernels} ${runtime})
  target_compile_definitions(${name} PRIVATE KERNPACK_PROGRAM="$<TARGET_FILE:kernpack>")
  target_precompile_headers(${name} PRIVATE <gmock/gmock.h> <filesystem>)
  gtest_discover_tests(${name} TEST_PREFIX ${prefix} NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
endfunction()
file(GLOB tests CONFIGURE_DEPENDS */*.cpp)
add_runtime_tests(runtime_tests runtime. sanitized_runtime "fixture_kernels;call_kernels" ${tests})
add_library(thread_local_module MODULE ../support/thread_local_module.cpp)
add_dependencies(runtime_tests thread_local_module)
target_compile_definitions(runtime_tests PRIVATE
                           KERNPACK_THREAD_LOCAL_MODULE="$<TARGET_FILE:thread_local_module>")
add_runtime_tests(thread_tests tsan. thread_sanitized_runtime fixture_kernels_thread
                  kernel/threads_test.cpp)
add_dependencies(thread_tests call_kernels)

add_test(NAME runtime.is_small_hidden_and_self_contained
  COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/footprint_test.sh" "$<TARGET_FILE:kernpack_c>"
          "$<TARGET_FILE:kernpack_runtime>" "$<CONFIG>")
