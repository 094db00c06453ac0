# Has an include path inside the checkout, whose name must not matter.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
find_package(kernpack REQUIRED)

add_cuda_jit_kernels(kernels MANIFESTS demo.yaml FORMS lto ptx)
target_include_directories(kernels PRIVATE include)
