# The kernpack program, and the library behind it that the tests share.

find_package(yaml-cpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

set(yaml yaml-cpp)
if(TARGET yaml-cpp::yaml-cpp)
  set(yaml yaml-cpp::yaml-cpp)
endif()

# These programs spend their time waiting for NVIDIA's. More optimisation only slows their build,
# and makes GCC 12 warn falsely inside std::string.
string(REPLACE "-O3" "-O1" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# The program carries the device header, so that units build wherever it is installed.
set(device_header "${PROJECT_SOURCE_DIR}/runtime/include/kernpack/device_error.cuh")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${device_header}")
file(READ "${device_header}" text)
file(CONFIGURE OUTPUT generated/device_error_header.hpp @ONLY CONTENT
     "#pragma once\ninline constexpr const char* device_error_header = R\"text(@text@)text\";\n")

# Both programs carry their Python, and write it out where they run it.
function(_kernpack_embed_scripts)
  set(items)
  foreach(path IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
    cmake_path(GET path FILENAME name)
    file(READ "${path}" text)
    string(APPEND items "{\"${name}\", R\"python(${text})python\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT generated/python_scripts.hpp @ONLY CONTENT "#pragma once\n#include <utility>
constexpr std::pair<const char*, const char*> python_scripts[] = {\n@items@};\n")
endfunction()
file(GLOB scripts CONFIGURE_DEPENDS python/kernpack_*.py)
_kernpack_embed_scripts(${scripts})

file(GLOB sources CONFIGURE_DEPENDS manifest/*.cpp plan/*.cpp generate/*.cpp facts/*.cpp compare/*.cpp
     tools/*.cpp front_ends/*.cpp step/*.cpp pack/*.cpp pipeline/*.cpp init/*.cpp tuning/*.cpp
     measure/*.cpp)
add_library(kernpack_compiler STATIC ${sources})
target_include_directories(kernpack_compiler PUBLIC .
                           PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
add_library(kernpack_compiler_libraries INTERFACE)
target_link_libraries(kernpack_compiler_libraries INTERFACE nlohmann_json::nlohmann_json
                      ${yaml} "${KERNPACK_ZSTD_LIBRARY}")
target_include_directories(kernpack_compiler_libraries SYSTEM INTERFACE "${KERNPACK_ZSTD_INCLUDE_DIR}")
target_link_libraries(kernpack_compiler PUBLIC kernpack_core kernpack_compiler_libraries
                      PRIVATE kernpack_decompress kernpack_runtime)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(kernpack ${sources})
target_link_libraries(kernpack PRIVATE kernpack_compiler CLI11::CLI11)
set_target_properties(kernpack PROPERTIES EXPORT_NAME compiler INSTALL_RPATH_USE_LINK_PATH ON)

# A wheel's program must start on machines that have no yaml-cpp, so the wheel carries it.
get_target_property(kind ${yaml} TYPE)
if(SKBUILD AND kind STREQUAL SHARED_LIBRARY)
  install(IMPORTED_RUNTIME_ARTIFACTS ${yaml} LIBRARY DESTINATION bin)
  set_target_properties(kernpack PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH OFF)
endif()

foreach(target kernpack_compiler kernpack)
  _kernpack_compile_by_folder(${target})
  target_precompile_headers(${target} PRIVATE <algorithm> <filesystem> <functional> <map> <mutex>
                            <set> <sstream> <flatbuffers/flatbuffers.h> <nlohmann/json.hpp>)
endforeach()

add_subdirectory(ir)
