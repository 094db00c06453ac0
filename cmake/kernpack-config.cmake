# What find_package(kernpack) reads, from an install or from a build tree.

if(CMAKE_VERSION VERSION_LESS 3.25)
  set(kernpack_FOUND FALSE)
  set(kernpack_NOT_FOUND_MESSAGE "kernpack needs CMake 3.25 or later.")
  return()
endif()
if(NOT TARGET kernpack::runtime)
  include("${CMAKE_CURRENT_LIST_DIR}/kernpack-targets.cmake")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/kernpack-functions.cmake")
_kernpack_adopt_compiler("${kernpack_VERSION}")
