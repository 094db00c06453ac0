cmake_minimum_required(VERSION 3.25)
project(triton LANGUAGES CXX)

find_package(kernpack REQUIRED)
find_package(CUDAToolkit REQUIRED)

# Triton must be in python3, or in the interpreter that KERNPACK_PYTHON names.
add_cuda_jit_kernels(triton_kernels MANIFESTS tiles.yaml)

add_executable(triton main.cpp)
target_compile_features(triton PRIVATE cxx_std_20)
target_link_libraries(triton PRIVATE triton_kernels CUDA::cudart_static)
