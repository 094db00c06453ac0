cmake_minimum_required(VERSION 3.25)
project(saxpy LANGUAGES CXX)

find_package(kernpack REQUIRED)
find_package(CUDAToolkit REQUIRED)

add_cuda_jit_kernels(saxpy_kernels MANIFESTS saxpy.yaml)

add_executable(saxpy main.cpp)
target_compile_features(saxpy PRIVATE cxx_std_20)
target_link_libraries(saxpy PRIVATE saxpy_kernels CUDA::cudart_static)
