# The runtime: a static library for C++ and C programs, and a shared one that exports the C
# interface alone, for other languages. Both hold the core, which the compiler shares with them.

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
  COMMAND "${KERNPACK_FLATC}" --cpp --scoped-enums --gen-object-api --gen-mutable -o "${generated}"
          "${CMAKE_CURRENT_SOURCE_DIR}/core/package/format.fbs"
  DEPENDS core/package/format.fbs
  VERBATIM)

# The core's headers. Those in src/ are the runtime's own, and the compiler cannot include them.
add_library(kernpack_core_headers INTERFACE "${generated}/format_generated.h")
target_include_directories(kernpack_core_headers INTERFACE include core)
target_include_directories(
  kernpack_core_headers SYSTEM INTERFACE "${generated}" "${KERNPACK_CUDA_INCLUDE_DIR}"
  "${KERNPACK_FLATBUFFERS_INCLUDE_DIR}" "${KERNPACK_XXHASH_INCLUDE_DIR}")

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-ffunction-sections -fdata-sections)
# A parent project's switch is for its own files, and must not reach the C interface's.
add_compile_options(-UKERNPACK_PER_THREAD_DEFAULT_STREAM)

file(GLOB core_sources CONFIGURE_DEPENDS core/*/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/zstd/decompress\\.cpp$")
file(GLOB own_sources CONFIGURE_DEPENDS src/*.cpp src/*/*.cpp)
# Only look-ups, calls, launches and checksums are hot; the rest waits for a linker and is built for size.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-Oz _KERNPACK_HAS_OZ)
add_compile_options("$<$<CONFIG:Release>:$<IF:$<BOOL:${_KERNPACK_HAS_OZ}>,-Oz,-Os>>")
set(hot ${core_sources} ${own_sources})
list(FILTER hot INCLUDE REGEX "/(hash|launch|look_up|ptx_tokens|choice|evaluation)\\.cpp$")
set(level "$<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,SHARED_LIBRARY>,-O2,-O3>")
set_source_files_properties(${hot} PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:${level}>")
# Nothing throws through NVTX's many stubs, so they need no unwind tables.
set_source_files_properties(core/base/trace.cpp PROPERTIES COMPILE_OPTIONS -fno-exceptions)

include(zstd.cmake)

# Compiles each folder of a target as one file, in a fifth of the time. So file-local names within a
# folder must differ.
function(_kernpack_compile_by_folder target)
  get_target_property(sources ${target} SOURCES)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endfunction()

# zstd is no part of it: the runtime takes the hidden decoder, and the compiler the whole library.
add_library(kernpack_core OBJECT ${core_sources})
target_link_libraries(kernpack_core PUBLIC kernpack_core_headers Threads::Threads ${CMAKE_DL_LIBS})
_kernpack_compile_by_folder(kernpack_core)

add_library(kernpack_runtime STATIC ${own_sources} older_libstdcxx.cpp $<TARGET_OBJECTS:kernpack_core>)
add_library(kernpack::runtime ALIAS kernpack_runtime)
set_target_properties(kernpack_runtime PROPERTIES EXPORT_NAME runtime)
target_compile_features(kernpack_runtime INTERFACE cxx_std_17)

# It is compiled as a whole, which makes it a quarter smaller.
add_library(kernpack_c SHARED ${core_sources} ${own_sources})
add_library(kernpack::c ALIAS kernpack_c)
set_target_properties(kernpack_c PROPERTIES EXPORT_NAME c OUTPUT_NAME kernpack SOVERSION 0
                      UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(kernpack_c PRIVATE "KERNPACK_API=[[gnu::visibility(\"default\")]]")
set(whole "$<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-flto=auto>")
# GCC leaves these on even at -Oz, and each makes the library larger. The hot files get most back.
set(costly thread-jumps gcse caller-saves tree-ter tree-ch tree-loop-optimize tree-vectorize
    ipa-cp-clone move-loop-invariants omit-frame-pointer shrink-wrap schedule-insns2 tree-sink
    tree-dominator-opts tree-pre code-hoisting expensive-optimizations)
list(TRANSFORM costly PREPEND -fno- OUTPUT_VARIABLE smaller)
list(REMOVE_ITEM costly ipa-cp-clone)
list(TRANSFORM costly PREPEND -f OUTPUT_VARIABLE faster)
list(APPEND smaller -fira-region=one -fipa-pta -fdeclone-ctor-dtor -fmerge-all-constants
     -momit-leaf-frame-pointer -fno-lifetime-dse -fno-strict-aliasing -flto-partition=one
     --param=max-inline-insns-size=1 --param=early-inlining-insns=0 --param=min-crossjump-insns=1)
# A function that cannot throw needs no unwind table, but GCC leaves one out only if it writes them
# itself. The assembler packs those only in the form of DWARF 2. Profilers have the frame pointers.
list(APPEND smaller -fexceptions -fno-asynchronous-unwind-tables -fno-dwarf2-cfi-asm -gdwarf-2 -g0)
list(APPEND faster --param=early-inlining-insns=14)
set(small "$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>")
set_property(SOURCE ${hot} APPEND PROPERTY COMPILE_OPTIONS "$<${small}:${faster}>")
target_compile_options(kernpack_c PRIVATE -fno-rtti ${whole} "$<${small}:${smaller}>")
# Background threads and exit handlers run its code, so it is never unloaded.
target_link_options(kernpack_c PRIVATE ${whole} "$<${small}:${smaller}>" LINKER:--gc-sections
                    LINKER:-z,nodelete LINKER:-z,noseparate-code LINKER:-z,now
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/src/c_api.map")
if(NOT PROJECT_IS_TOP_LEVEL AND NOT KERNPACK_INSTALL)
  set_target_properties(kernpack_c PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

foreach(target kernpack_runtime kernpack_c)
  target_sources(${target} PRIVATE "${zstd_object}")
  add_dependencies(${target} kernpack_zstd_object)
  target_include_directories(${target} PRIVATE src INTERFACE
    "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  target_link_libraries(${target} PRIVATE "$<BUILD_INTERFACE:kernpack_core_headers>"
                        ${CMAKE_THREAD_LIBS_INIT} ${CMAKE_DL_LIBS})
endforeach()
