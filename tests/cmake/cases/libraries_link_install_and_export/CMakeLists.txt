# Kernels from two directories, in a static library, a shared one and a module.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
find_package(kernpack REQUIRED)

enable_testing()
add_subdirectory(more)
add_cuda_jit_kernels(kernels MANIFESTS demo.yaml second.yaml)
verify_cuda_jit_packages(kernels ALL)

add_library(static STATIC linked.cpp)
target_link_libraries(static PUBLIC kernels PRIVATE more_kernels)
set_target_properties(static PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_library(shared SHARED entry.cpp)
add_library(module MODULE entry.cpp)
target_link_libraries(shared PRIVATE static)
target_link_libraries(module PRIVATE static)

install(TARGETS static shared module kernels more_kernels EXPORT own FILE_SET HEADERS
        LIBRARY DESTINATION lib)
install(EXPORT own NAMESPACE own:: DESTINATION share/own)
install(FILES own-config.cmake DESTINATION share/own)
