# Replays the kept inputs. `run` builds the same targets with libFuzzer.
add_executable(fuzz_replay replay_test.cpp targets.cpp)
target_link_libraries(fuzz_replay PRIVATE kernpack_test_settings sanitized_compiler)
add_dependencies(fuzz_replay fixture_kernels)
gtest_discover_tests(fuzz_replay TEST_PREFIX fuzz. DISCOVERY_MODE PRE_TEST)

add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cpp targets.cpp)
target_link_libraries(fuzzer PRIVATE kernpack_compiler)
target_compile_definitions(fuzzer PRIVATE KERNPACK_SOURCE="${PROJECT_SOURCE_DIR}")
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
