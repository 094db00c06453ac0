cmake_minimum_required(VERSION 3.25)
project(hopper LANGUAGES CXX)

find_package(kernpack REQUIRED)
find_package(CUDAToolkit REQUIRED)

add_cuda_jit_kernels(hopper_kernels MANIFESTS hopper.yaml)

add_executable(hopper main.cpp)
target_compile_features(hopper PRIVATE cxx_std_20)
target_link_libraries(hopper PRIVATE hopper_kernels CUDA::cudart_static)
