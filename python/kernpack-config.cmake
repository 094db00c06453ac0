# pip puts this in the environment's share/cmake/kernpack, where find_package looks if the
# environment's bin is on the PATH. It leads to the CMake package inside site-packages.

file(GLOB _kernpack_configs
     "${CMAKE_CURRENT_LIST_DIR}/../../../lib*/python*/*-packages/kernpack/lib/cmake/kernpack")
if(NOT _kernpack_configs)
  set(kernpack_FOUND FALSE)
  set(kernpack_NOT_FOUND_MESSAGE "Put site-packages/kernpack in CMAKE_PREFIX_PATH.")
  return()
endif()
list(GET _kernpack_configs 0 _kernpack_config)
cmake_path(NORMAL_PATH _kernpack_config)
include("${_kernpack_config}/kernpack-config.cmake")
