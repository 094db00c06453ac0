# The consumer's own package.
include(CMakeFindDependencyMacro)
find_dependency(kernpack)
include("${CMAKE_CURRENT_LIST_DIR}/own.cmake")
