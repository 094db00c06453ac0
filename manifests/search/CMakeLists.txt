cmake_minimum_required(VERSION 3.25)
project(search LANGUAGES CXX)

find_package(kernpack REQUIRED)
find_package(CUDAToolkit REQUIRED)

add_cuda_jit_kernels(search_kernels MANIFESTS search.yaml)

add_executable(search main.cpp)
target_compile_features(search PRIVATE cxx_std_20)
target_link_libraries(search PRIVATE search_kernels CUDA::cudart_static)
