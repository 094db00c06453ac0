cmake_minimum_required(VERSION 3.25)
project(custom_metric LANGUAGES CXX)

find_package(kernpack REQUIRED)
find_package(CUDAToolkit REQUIRED)

add_cuda_jit_kernels(custom_metric_kernels MANIFESTS custom_metric.yaml)

add_executable(custom_metric main.cpp)
target_compile_features(custom_metric PRIVATE cxx_std_20)
target_link_libraries(custom_metric PRIVATE custom_metric_kernels CUDA::cudart_static)
