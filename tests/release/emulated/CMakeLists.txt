# The runtime's tests for another processor, against the runtime that is released for it. Their
# packages and generated headers are those that HOST_BUILD made on this one.
cmake_minimum_required(VERSION 3.25)
project(emulated_tests LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 20)
cmake_path(SET root NORMALIZE "${CMAKE_CURRENT_SOURCE_DIR}/../../..")
set(fixture "${HOST_BUILD}/tests/fixture/generated")

find_package(kernpack REQUIRED)
add_subdirectory("${GOOGLETEST_SOURCE}" googletest EXCLUDE_FROM_ALL)

file(GLOB tests "${root}/tests/runtime/*/*.cpp")
list(FILTER tests EXCLUDE REGEX "/sanitizers_test\\.cpp$")
add_executable(runtime_tests ${tests} "${root}/tests/runtime/fake_devices.cpp"
               "${fixture}/fixture.cpp" "${fixture}/calls.cpp")
target_include_directories(runtime_tests PRIVATE "${root}/tests" "${root}/tests/fixture"
                           "${root}/runtime/core" "${root}/runtime/src")
target_include_directories(runtime_tests SYSTEM PRIVATE "${fixture}" ${RUNTIME_INCLUDE_DIRS})
target_compile_definitions(runtime_tests PRIVATE KERNPACK_SOURCE="${root}"
                           KERNPACK_FIXTURE="${fixture}" KERNPACK_PROGRAM="${EMULATED_PROGRAM}")
target_link_libraries(runtime_tests PRIVATE kernpack::runtime GTest::gmock_main)
target_precompile_headers(runtime_tests PRIVATE <gmock/gmock.h> <filesystem>)
# One of its kernels takes a plain char, which was signed where the package was built.
set_source_files_properties("${root}/tests/runtime/kernel/call_test.cpp" PROPERTIES
                            COMPILE_OPTIONS -fsigned-char SKIP_PRECOMPILE_HEADERS ON)

enable_testing()
include(GoogleTest)
gtest_discover_tests(runtime_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
