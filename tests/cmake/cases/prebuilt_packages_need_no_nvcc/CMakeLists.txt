# Imports one file, embedded and external.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
find_package(kernpack REQUIRED)

import_cuda_jit_kernels(kernels PACKAGE any-name.bin)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE kernels)

import_cuda_jit_kernels(external_kernels PACKAGE any-name.bin EXTERNAL)
add_executable(external_app main.cpp)
target_link_libraries(external_app PRIVATE external_kernels)
