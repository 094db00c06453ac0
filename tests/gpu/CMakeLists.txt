# Tests that launch kernels. Each skips where there is no GPU.
add_executable(gpu_tests call_test.cpp launch_test.cpp lifetime_test.cpp native_test.cpp
               nested_test.cpp results_test.cpp routes_test.cpp soak_test.cpp c_program.c
               per_thread.c)
add_dependencies(gpu_tests gpu_fixtures)
target_link_libraries(gpu_tests PRIVATE kernpack_test_settings fixture_kernels call_kernels
                      kernpack_runtime ${cudart})
gtest_discover_tests(gpu_tests TEST_PREFIX gpu. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
