# Tests of the compiler, in folders that mirror its own: its pure stages directly, and the rest
# through the program. Both run under AddressSanitizer and UndefinedBehaviorSanitizer.

# Copies a target's sources and settings.
function(add_sanitized_copy copy original)
  get_target_property(sources ${original} SOURCES)
  target_sources(${copy} PRIVATE ${sources})
  target_include_directories(${copy} PRIVATE "$<TARGET_PROPERTY:${original},INCLUDE_DIRECTORIES>")
  _kernpack_compile_by_folder(${copy})
endfunction()

add_library(sanitized_compiler STATIC)
add_sanitized_copy(sanitized_compiler kernpack_compiler)
target_include_directories(sanitized_compiler INTERFACE "${PROJECT_SOURCE_DIR}/compiler")
target_link_libraries(sanitized_compiler PUBLIC sanitized_runtime kernpack_compiler_libraries)

add_executable(sanitized_kernpack)
add_sanitized_copy(sanitized_kernpack kernpack)
target_link_libraries(sanitized_kernpack PRIVATE sanitized_compiler CLI11::CLI11)
target_sources(sanitized_kernpack PRIVATE program_sanitizer.cpp)
# Relocating the sanitizers' tables would take most of a short run.
target_link_options(sanitized_kernpack PRIVATE -no-pie)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_executable(compiler_tests ${sources})
add_dependencies(compiler_tests sanitized_kernpack kernpack_runtime fixture_kernels call_kernels)
target_link_libraries(compiler_tests PRIVATE kernpack_test_settings sanitized_compiler)
target_compile_definitions(compiler_tests PRIVATE KERNPACK_PYTHON="${python}"
                           KERNPACK_PROGRAM="$<TARGET_FILE:sanitized_kernpack>"
                           KERNPACK_RUNTIME="$<TARGET_FILE:kernpack_runtime>")
_kernpack_compile_by_folder(compiler_tests)
target_precompile_headers(compiler_tests PRIVATE <gmock/gmock.h> <filesystem>)
gtest_discover_tests(compiler_tests TEST_PREFIX compiler. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)

add_test(NAME compiler.schema_agrees_with_the_parser
  COMMAND "${python}" "${CMAKE_CURRENT_SOURCE_DIR}/manifest/schema_test.py" "$<TARGET_FILE:kernpack>")
if(NOT EXISTS "${python}")
  set_tests_properties(compiler.schema_agrees_with_the_parser PROPERTIES DISABLED ON)
endif()
