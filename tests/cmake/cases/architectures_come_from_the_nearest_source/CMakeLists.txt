# Three libraries, each with one source of architectures fewer.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
find_package(kernpack REQUIRED)

set(CMAKE_CUDA_ARCHITECTURES 86)
add_cuda_jit_kernels(by_call MANIFESTS listed.yaml ARCHITECTURES 90 FORMS ptx)
add_cuda_jit_kernels(by_manifest MANIFESTS listed.yaml)
add_cuda_jit_kernels(by_variable MANIFESTS demo.yaml)
