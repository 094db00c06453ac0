# The extension holds the package and the runtime, and links none of NVIDIA's libraries.
cmake_minimum_required(VERSION 3.25)
project(axpy LANGUAGES CXX)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(kernpack REQUIRED)

add_cuda_jit_kernels(axpy_kernels MANIFESTS axpy.yaml)

nanobind_add_module(_native NB_STATIC native.cpp)
target_compile_features(_native PRIVATE cxx_std_20)
target_link_libraries(_native PRIVATE axpy_kernels)
install(TARGETS _native LIBRARY DESTINATION axpy)
