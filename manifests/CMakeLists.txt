# Builds every example against an installed or built kernpack. Each folder also builds alone.
cmake_minimum_required(VERSION 3.25)
project(kernpack_examples LANGUAGES CXX)

foreach(example saxpy search hopper custom_metric ops)
  add_subdirectory(${example})
endforeach()

# It needs kernpack-ir, and a Python with numba-cuda.
if(KERNPACK_PYTHON)
  add_subdirectory(polyglot)
endif()

# It needs a Python with Triton.
if(KERNPACK_PYTHON)
  add_subdirectory(triton)
endif()
