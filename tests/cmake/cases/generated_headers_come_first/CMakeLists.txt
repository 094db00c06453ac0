# Generates a header in each of the three ways that a target can wait for one.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
find_package(kernpack REQUIRED)

foreach(header own passed_on by_target)
  add_custom_command(
    OUTPUT ${header}.h
    COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_SOURCE_DIR}/${header}.in" ${header}.h
    DEPENDS ${header}.in
    VERBATIM)
endforeach()
add_custom_target(generate DEPENDS by_target.h)
add_library(headers INTERFACE)
add_dependencies(headers generate)
target_sources(headers INTERFACE "${CMAKE_CURRENT_BINARY_DIR}/passed_on.h")
target_include_directories(headers INTERFACE "${CMAKE_CURRENT_BINARY_DIR}")

add_cuda_jit_kernels(kernels MANIFESTS demo.yaml ARCHITECTURES 80 LINK_LIBRARIES headers)
target_sources(kernels PRIVATE own.h)
