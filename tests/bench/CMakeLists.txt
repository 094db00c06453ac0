# The benchmark builds its own programs. Two are also compiled here, for the warnings and the linter.
set(manifest "${PROJECT_SOURCE_DIR}/manifests/ops/ops.yaml")
add_custom_command(
  OUTPUT ops.cmake
  BYPRODUCTS ops/kernels.hpp
  COMMAND kernpack cmake-step plan "${manifest}" --nvcc "${KERNPACK_NVCC}" --folder plan --include .
          --output ops.cmake
  DEPENDS kernpack "${manifest}"
  VERBATIM)
add_library(call_cost OBJECT call_cost.cpp ops.cmake)
target_compile_options(call_cost PRIVATE -O0)
target_include_directories(call_cost SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(call_cost PRIVATE kernpack_internals)

add_library(choice_cost OBJECT choice_cost.cpp)
target_compile_options(choice_cost PRIVATE -O0)
target_link_libraries(choice_cost PRIVATE kernpack_internals)
