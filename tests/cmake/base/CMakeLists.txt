# The smallest consumer. Cases replace what they need to.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
find_package(kernpack REQUIRED)

add_cuda_jit_kernels(kernels MANIFESTS demo.yaml)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE kernels)
