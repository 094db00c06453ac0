# kernpack-ir, the only program that links LLVM. Without LLVM there is no such target.
if(NOT KERNPACK_WITH_LLVM)
  message(STATUS "kernpack-ir is not built: KERNPACK_WITH_LLVM is OFF")
  return()
endif()

# LLVMConfig.cmake runs C checks, and accepts only a request for its own exact version.
enable_language(C)
file(GLOB llvm_prefixes /usr/lib/llvm-*)
list(SORT llvm_prefixes COMPARE NATURAL ORDER DESCENDING)
list(FILTER llvm_prefixes INCLUDE REGEX "-(19|[2-9][0-9])$")
find_package(LLVM CONFIG QUIET HINTS ${llvm_prefixes})
if(NOT LLVM_FOUND OR LLVM_VERSION_MAJOR LESS 19 OR NOT TARGET LLVM
   OR NOT "NVPTX" IN_LIST LLVM_TARGETS_TO_BUILD)
  message(STATUS "kernpack-ir is not built: it needs a shared LLVM 19 or later with the NVPTX "
                 "target (Debian: llvm-22-dev)")
  # An old LLVM must not hide one that is installed later.
  unset(LLVM_DIR CACHE)
  return()
endif()
message(STATUS "kernpack-ir uses LLVM ${LLVM_PACKAGE_VERSION}")
find_package(fmt REQUIRED)

set(scripts "${PROJECT_SOURCE_DIR}/compiler/python")
_kernpack_embed_scripts("${scripts}/numba_to_ir.py" "${scripts}/kernpack_source.py")

add_executable(kernpack-ir
  calling_convention.cpp
  errors.cpp
  inline_ptx.cpp
  lower_atomics.cpp
  lower_instructions.cpp
  lower_intrinsics.cpp
  lower_locations.cpp
  lower_math.cpp
  main.cpp
  metadata.cpp
  module.cpp
  nvvm.cpp
  pipeline.cpp
  producers.cpp
  python.cpp
  roots.cpp
  sources.cpp
  spelling.cpp
  writer.cpp)
target_include_directories(kernpack-ir PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
# Older toolkits keep nvvm.h beside libNVVM.
target_include_directories(kernpack-ir SYSTEM PRIVATE
  ${LLVM_INCLUDE_DIRS} "${KERNPACK_CUDA_INCLUDE_DIR}"
  "${KERNPACK_CUDA_INCLUDE_DIR}/../nvvm/include")
if(NOT LLVM_ENABLE_RTTI)
  set_source_files_properties(sources.cpp inline_ptx.cpp PROPERTIES
    COMPILE_OPTIONS -fno-rtti SKIP_PRECOMPILE_HEADERS ON)
endif()
target_link_libraries(kernpack-ir PRIVATE
  LLVM fmt::fmt CLI11::CLI11 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_precompile_headers(kernpack-ir PRIVATE llvm.hpp)
# clang-tidy reads these commands, and must pass over GCC's precompiled header.
target_compile_options(kernpack-ir PRIVATE -Wno-ignored-gch)
set_source_files_properties(errors.cpp main.cpp nvvm.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
set_target_properties(kernpack-ir PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS kernpack-ir)
