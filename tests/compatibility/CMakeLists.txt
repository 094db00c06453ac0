# What the first release stored and offered. See version1_test.cpp.
set(package "${CMAKE_CURRENT_SOURCE_DIR}/version1.kernpack")
add_custom_command(
  OUTPUT old.cpp
  BYPRODUCTS old/kernels.hpp old.cmake
  COMMAND kernpack cmake-step import "${package}" --include . --output old.cmake
  COMMAND kernpack cmake-step import "${package}" --source old.cpp
  DEPENDS kernpack "${package}"
  VERBATIM)
add_executable(compatibility_tests version1_test.cpp old.cpp)
target_include_directories(compatibility_tests SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(compatibility_tests PRIVATE kernpack_test_settings kernpack_runtime ${cudart})
gtest_discover_tests(compatibility_tests TEST_PREFIX compatibility. DISCOVERY_MODE PRE_TEST)

add_test(NAME compatibility.the_version_1_manifest_builds
  COMMAND kernpack build "${CMAKE_CURRENT_SOURCE_DIR}/version1.yaml" --nvcc "${KERNPACK_NVCC}" -o rebuilt.kernpack)
