# A subproject's runtime is built by the enclosing project's compiler.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
add_subdirectory("${CHECKOUT}" kernpack)

add_cuda_jit_kernels(kernels MANIFESTS demo.yaml)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE kernels)
