# Defines kernpack's CMake functions. Names that begin with _kernpack are internal.

include_guard(GLOBAL)
cmake_policy(VERSION 3.25...4.1)

include("${CMAKE_CURRENT_LIST_DIR}/kernpack-add.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/kernpack-arguments.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/kernpack-compiler.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/kernpack-cuda-view.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/kernpack-editor.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/kernpack-external.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/kernpack-import.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/kernpack-library.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/kernpack-project-graph.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/kernpack-settings.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/kernpack-toolkit.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/kernpack-verify.cmake")
