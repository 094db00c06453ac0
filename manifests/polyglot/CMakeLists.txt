cmake_minimum_required(VERSION 3.25)
project(polyglot LANGUAGES CXX)

find_package(kernpack REQUIRED)
find_package(CUDAToolkit REQUIRED)

add_cuda_jit_kernels(polyglot_kernels MANIFESTS polyglot.yaml)

add_executable(polyglot main.cpp)
target_compile_features(polyglot PRIVATE cxx_std_20)
target_link_libraries(polyglot PRIVATE polyglot_kernels CUDA::cudart_static)
