# Two libraries, to show that the notice is not repeated.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
find_package(kernpack REQUIRED)

add_cuda_jit_kernels(kernels MANIFESTS demo.yaml)
add_cuda_jit_kernels(more_kernels MANIFESTS demo.yaml)
