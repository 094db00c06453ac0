# Uses what release 0.2 added to the CMake interface.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
find_package(kernpack 0.2 REQUIRED)

add_cuda_jit_kernels(kernels MANIFESTS demo.yaml ARCHITECTURES 80-virtual 90-real FORMS native)
add_cuda_jit_kernels(other_kernels MANIFESTS both.yaml FORMS lto EXTERNAL)
set_target_properties(other_kernels PROPERTIES CUDA_ARCHITECTURES 86)

add_executable(app main.cpp)
target_link_libraries(app PRIVATE kernels)
add_executable(either either.cpp)
target_link_libraries(either PRIVATE other_kernels)
