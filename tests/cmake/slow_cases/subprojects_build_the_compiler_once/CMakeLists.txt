# Gets kernpack from a git URL if there is one, and else from a folder.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(URL)
  include(FetchContent)
  FetchContent_Declare(kernpack GIT_REPOSITORY "${URL}" GIT_TAG main)
  FetchContent_MakeAvailable(kernpack)
else()
  add_subdirectory("${CMAKE_BINARY_DIR}/_deps/kernpack-src" _deps/kernpack-build)
endif()

# The example asks find_package for kernpack, which is already here.
file(WRITE "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/kernpack-config.cmake" "")
add_subdirectory(saxpy)
