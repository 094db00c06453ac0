cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
find_package(kernpack REQUIRED)

add_cuda_jit_kernels(kernels MANIFESTS demo.yaml FORMS native ARCHITECTURES ${named})
cmake_language(EVAL CODE "${afterwards}")
