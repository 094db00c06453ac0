# The runtime: a static library for C++ and C programs, and a shared one that exports the C
# interface alone, for other languages.

find_package(Threads REQUIRED)
find_program(KERNPACK_FLATC flatc REQUIRED)
find_path(KERNPACK_FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_path(KERNPACK_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
if(NOT KERNPACK_CUDA_INCLUDE_DIR)
  message(FATAL_ERROR "Building kernpack needs the CUDA toolkit's headers. Put nvcc on the PATH, "
                      "or set CUDAToolkit_ROOT.")
endif()

set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
add_custom_command(
  OUTPUT "${generated}/format_generated.h"
  COMMAND "${KERNPACK_FLATC}" --cpp --scoped-enums --gen-object-api -o "${generated}"
          "${CMAKE_CURRENT_SOURCE_DIR}/src/package/format.fbs"
  DEPENDS src/package/format.fbs
  VERBATIM)

# What code inside the project needs in order to include the runtime's private headers.
add_library(kernpack_internals INTERFACE)
target_include_directories(kernpack_internals INTERFACE include src)
target_include_directories(
  kernpack_internals SYSTEM INTERFACE "${generated}" "${KERNPACK_CUDA_INCLUDE_DIR}"
  "${KERNPACK_FLATBUFFERS_INCLUDE_DIR}" "${KERNPACK_XXHASH_INCLUDE_DIR}")

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-ffunction-sections -fdata-sections)
# A parent project's switch is for its own files, and must not reach the C interface's.
add_compile_options(-UKERNPACK_PER_THREAD_DEFAULT_STREAM)

file(GLOB sources CONFIGURE_DEPENDS src/*/*.cpp)
# Only look-ups, launches and checksums are hot; the rest waits for a linker and is built for size.
add_compile_options("$<$<CONFIG:Release>:-Os>")
set(hot ${sources})
list(FILTER hot INCLUDE REGEX "/(hash|launch|package|ptx)\\.cpp$")
set_source_files_properties(${hot} PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>")

add_library(kernpack_runtime STATIC ${sources} src/c_api.cpp "${generated}/format_generated.h")
add_library(kernpack::runtime ALIAS kernpack_runtime)
set_target_properties(kernpack_runtime PROPERTIES EXPORT_NAME runtime)
target_compile_features(kernpack_runtime INTERFACE cxx_std_17)
target_include_directories(kernpack_runtime INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(kernpack_runtime PRIVATE "$<BUILD_INTERFACE:kernpack_internals>"
                      ${CMAKE_THREAD_LIBS_INIT} ${CMAKE_DL_LIBS})

add_library(kernpack_c SHARED src/c_api.cpp)
add_library(kernpack::c ALIAS kernpack_c)
set_target_properties(kernpack_c PROPERTIES EXPORT_NAME c OUTPUT_NAME kernpack SOVERSION 0)
target_compile_definitions(kernpack_c PRIVATE "KERNPACK_API=[[gnu::visibility(\"default\")]]")
target_include_directories(kernpack_c INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(kernpack_c PRIVATE kernpack_runtime)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT KERNPACK_INSTALL)
  set_target_properties(kernpack_c PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
# Background threads and exit handlers run its code, so it is never unloaded.
target_link_options(kernpack_c PRIVATE
  LINKER:--gc-sections LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
