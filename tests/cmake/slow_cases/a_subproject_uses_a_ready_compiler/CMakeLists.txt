# Adds kernpack in one directory, uses it in another, and exports a library that needs its runtime.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

set(KERNPACK_INSTALL ON)
add_subdirectory("${CHECKOUT}" kernpack)

add_cuda_jit_kernels(kernels MANIFESTS demo.yaml)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE kernels)
install(TARGETS kernels EXPORT own FILE_SET HEADERS)
install(EXPORT own DESTINATION share/own)
