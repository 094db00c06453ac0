cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
find_package(kernpack REQUIRED)

add_library(direct INTERFACE)
target_compile_definitions(direct INTERFACE DIRECT=300)
add_library(front INTERFACE)
set_property(TARGET front PROPERTY INTERFACE_LINK_LIBRARIES_DIRECT direct)

add_cuda_jit_kernels(kernels MANIFESTS demo.yaml FORMS lto LINK_LIBRARIES front)
target_include_directories(kernels SYSTEM PRIVATE vendor)
target_compile_options(kernels PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
