# Builds each example but `wheel`, against an installed or built kernpack. Each also builds alone.
cmake_minimum_required(VERSION 3.25)
project(kernpack_examples LANGUAGES CXX)

foreach(example saxpy search hopper custom_metric ops)
  add_subdirectory(${example})
endforeach()

# These need a Python with numba-cuda and Triton, and the first needs kernpack-ir.
if(KERNPACK_PYTHON)
  add_subdirectory(polyglot)
  add_subdirectory(triton)
endif()
