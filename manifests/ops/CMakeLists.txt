cmake_minimum_required(VERSION 3.25)
project(ops LANGUAGES CXX)

find_package(kernpack REQUIRED)

add_cuda_jit_kernels(ops_kernels MANIFESTS ops.yaml EXTERNAL)

if(SKBUILD)
  # The wheel takes the package file, and nothing that is compiled for the host.
  install_cuda_jit_packages(ops_kernels DESTINATION kernpack_ops)
else()
  find_package(CUDAToolkit REQUIRED)
  add_executable(ops main.cpp)
  target_compile_features(ops PRIVATE cxx_std_20)
  target_link_libraries(ops PRIVATE ops_kernels CUDA::cudart_static)
endif()
