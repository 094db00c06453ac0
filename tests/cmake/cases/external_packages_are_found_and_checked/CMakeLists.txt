# One package for a program, and for a shared library in another folder.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
find_package(kernpack REQUIRED)

add_cuda_jit_kernels(kernels MANIFESTS demo.yaml ARCHITECTURES 80 90 EXTERNAL)
add_library(own::kernels ALIAS kernels)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE own::kernels)
add_subdirectory(plugin)

install(TARGETS app)
install_cuda_jit_packages(kernels BINARY_DESTINATIONS bin lib/plugins)
