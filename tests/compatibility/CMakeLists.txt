# What the first release stored, and a user of each interface that it offered. Later releases must
# pass these tests without a change to their files.
set(package "${CMAKE_CURRENT_SOURCE_DIR}/version1.kernpack")
add_custom_command(
  OUTPUT old.cpp old/kernels.hpp old.cmake
  COMMAND kernpack cmake-step import "${package}" --include . --output old.cmake
  COMMAND kernpack cmake-step import "${package}" --source old.cpp
  DEPENDS kernpack "${package}"
  VERBATIM)
add_executable(compatibility_tests version1_test.cpp)
target_include_directories(compatibility_tests SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(compatibility_tests PRIVATE kernpack_test_settings kernpack_runtime ${cudart})
gtest_discover_tests(compatibility_tests TEST_PREFIX compatibility. DISCOVERY_MODE PRE_TEST)

add_library(compatibility_surface OBJECT version1_surface.cpp old.cpp)
set_target_properties(compatibility_surface PROPERTIES CXX_STANDARD 17)
target_compile_options(compatibility_surface PRIVATE -O0)
target_include_directories(compatibility_surface SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(compatibility_surface PRIVATE kernpack_runtime)
target_link_libraries(compatibility_tests PRIVATE compatibility_surface)

add_executable(compatibility_program version1_program.c)
target_link_libraries(compatibility_program PRIVATE kernpack_c)
add_test(NAME compatibility.c COMMAND compatibility_program "${package}")

foreach(case project commands)
  add_consumer_test(compatibility.${case} "${CMAKE_CURRENT_SOURCE_DIR}/${case}")
endforeach()

target_sources(compatibility_tests PRIVATE version1_routes_test.cpp)
target_sources(compatibility_tests PRIVATE version2_test.cpp)

set(package "${CMAKE_CURRENT_SOURCE_DIR}/functions.kernpack")
add_custom_command(
  OUTPUT functions.cpp functions/kernels.hpp functions.cmake
  COMMAND kernpack cmake-step import "${package}" --include . --output functions.cmake
  COMMAND kernpack cmake-step import "${package}" --source functions.cpp
  DEPENDS kernpack "${package}"
  VERBATIM)
target_sources(compatibility_tests PRIVATE functions_test.cpp functions.cpp)

set(package "${CMAKE_CURRENT_SOURCE_DIR}/calling.kernpack")
add_custom_command(
  OUTPUT calling.cpp calling/kernels.hpp calling.cmake
  COMMAND kernpack cmake-step import "${package}" --include . --output calling.cmake
  COMMAND kernpack cmake-step import "${package}" --source calling.cpp
  DEPENDS kernpack "${package}"
  VERBATIM)
target_sources(compatibility_tests PRIVATE calling_test.cpp calling.cpp)

set(package "${CMAKE_CURRENT_SOURCE_DIR}/release2/everything.kernpack")
add_custom_command(
  OUTPUT everything.cpp everything/kernels.hpp everything.cmake
  COMMAND kernpack cmake-step import "${package}" --include . --output everything.cmake
  COMMAND kernpack cmake-step import "${package}" --source everything.cpp
  DEPENDS kernpack "${package}"
  VERBATIM)
add_library(compatibility_surface2 OBJECT release2/surface.cpp everything.cpp)
set_target_properties(compatibility_surface2 PROPERTIES CXX_STANDARD 17)
target_compile_options(compatibility_surface2 PRIVATE -O0)
target_include_directories(compatibility_surface2 SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}" release2)
target_link_libraries(compatibility_surface2 PRIVATE kernpack_runtime)
target_link_libraries(compatibility_tests PRIVATE compatibility_surface2)
target_sources(compatibility_tests PRIVATE release2/everything_test.cpp)

add_executable(compatibility_program2 release2/program.c)
target_link_libraries(compatibility_program2 PRIVATE kernpack_c)
add_test(NAME compatibility.c2
         COMMAND compatibility_program2 "${CMAKE_CURRENT_SOURCE_DIR}/release2/both.kernpack")

foreach(case project2 commands2)
  add_consumer_test(compatibility.${case} "${CMAKE_CURRENT_SOURCE_DIR}/${case}")
endforeach()
