# Tests of the compiler: its pure stages directly, and the rest through the program.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(compiler_tests ${sources})
add_dependencies(compiler_tests kernpack fixture_kernels)
target_link_libraries(compiler_tests PRIVATE kernpack_test_settings kernpack_compiler)
target_compile_definitions(compiler_tests PRIVATE KERNPACK_PYTHON="${python}"
                           KERNPACK_RUNTIME="$<TARGET_FILE:kernpack_runtime>")
target_precompile_headers(compiler_tests PRIVATE <gmock/gmock.h> <filesystem>)
gtest_discover_tests(compiler_tests TEST_PREFIX compiler. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)

add_test(NAME compiler.schema_agrees_with_the_parser
  COMMAND "${python}" "${CMAKE_CURRENT_SOURCE_DIR}/schema_test.py" "$<TARGET_FILE:kernpack>")
if(NOT EXISTS "${python}")
  set_tests_properties(compiler.schema_agrees_with_the_parser PROPERTIES DISABLED ON)
endif()
