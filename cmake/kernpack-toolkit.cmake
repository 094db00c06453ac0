include_guard(GLOBAL)

# Finds the CUDA toolkit without enabling the CUDA language. Sets KERNPACK_NVCC,
# KERNPACK_CUDA_INCLUDE_DIR and KERNPACK_CUDA_LIBRARY_DIR in the cache; any may be NOTFOUND.
function(_kernpack_find_toolkit)
  if(CMAKE_CUDA_COMPILER)
    find_program(KERNPACK_NVCC NAMES "${CMAKE_CUDA_COMPILER}")
  elseif(DEFINED ENV{CUDACXX})
    find_program(KERNPACK_NVCC NAMES "$ENV{CUDACXX}")
  endif()
  find_program(KERNPACK_NVCC nvcc HINTS "${CUDAToolkit_ROOT}" ENV CUDAToolkit_ROOT
               PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
  file(REAL_PATH "${KERNPACK_NVCC}" nvcc)
  cmake_path(GET nvcc PARENT_PATH bin)
  cmake_path(GET bin PARENT_PATH root)
  file(GLOB targets "${root}/targets/*")
  find_path(KERNPACK_CUDA_INCLUDE_DIR cuda.h HINTS "${root}" ${targets} PATH_SUFFIXES include)
  find_path(KERNPACK_CUDA_LIBRARY_DIR libcudart_static.a HINTS "${root}" ${targets}
            PATH_SUFFIXES lib64 lib)
endfunction()
