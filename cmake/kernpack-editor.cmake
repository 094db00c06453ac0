# Lists the kernels' sources in compile_commands.json. CMake writes an entry only for what a target
# compiles, so there is a target that nothing builds. It has a directory of its own, because the
# properties of a source hold for every target of a directory.

function(_kernpack_add_editor_target name)
  if(NOT CMAKE_EXPORT_COMPILE_COMMANDS OR NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
    return()
  endif()
  _kernpack_folders(${name} root built)
  # A target must have a source, even if the manifests have none in C++.
  file(CONFIGURE OUTPUT "${root}/editor/none.hpp" CONTENT "")
  file(CONFIGURE OUTPUT "${root}/editor/CMakeLists.txt" CONTENT
       "add_library(${name}_for_editors OBJECT none.hpp)\n")
  add_subdirectory("${root}/editor" "${root}/editor/build" EXCLUDE_FROM_ALL)
  set_target_properties(${name}_for_editors PROPERTIES
    LINKER_LANGUAGE CXX UNITY_BUILD OFF CXX_SCAN_FOR_MODULES OFF INTERPROCEDURAL_OPTIMIZATION OFF
    AUTOMOC OFF AUTOUIC OFF AUTORCC OFF)
  set(language CXX)
  if(CMAKE_CUDA_COMPILER_LOADED)
    set(language CUDA)
  endif()
  set_property(TARGET ${name} PROPERTY _KERNPACK_EDITOR_LANGUAGE ${language})
endfunction()

# Sets <out> to the arguments with which planning describes the sources.
function(_kernpack_editor_arguments out name)
  set(arguments "")
  if(TARGET ${name}_for_editors)
    get_property(arguments TARGET ${name} PROPERTY INCLUDE_DIRECTORIES)
    string(REGEX REPLACE "\\$<BUILD_INTERFACE:([^$<>]*)>" "\\1" arguments "${arguments}")
    string(GENEX_STRIP "${arguments}" arguments)
    list(TRANSFORM arguments PREPEND "-I")
    list(APPEND arguments --for-editors)
  endif()
  set(${out} "${arguments}" PARENT_SCOPE)
endfunction()

# Further arguments are the package's architectures.
function(_kernpack_show_to_editors name package)
  set(target ${name}_for_editors)
  if(NOT TARGET ${target})
    return()
  endif()
  _kernpack_folders(${name} root built)
  _kernpack_requirements_source(source ${name})
  get_property(language TARGET ${name} PROPERTY _KERNPACK_EDITOR_LANGUAGE)
  foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS)
    set_property(TARGET ${target} PROPERTY ${property} "$<TARGET_PROPERTY:${source}${property}>")
  endforeach()
  list(GET ARGN 0 architecture)
  string(REGEX REPLACE "-.*" "" architecture "${architecture}")
  if(language STREQUAL "CUDA")
    set(as_cuda "")
    set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES ${architecture}
                          COMPILE_OPTIONS "$<TARGET_PROPERTY:${source}COMPILE_OPTIONS>")
  else()
    # Editors parse with Clang, whichever compiler the entry names.
    _kernpack_toolkit_root(toolkit)
    set(as_cuda -xcuda "--cuda-path=${toolkit}" --cuda-gpu-arch=sm_${architecture})
    target_compile_features(${target} PRIVATE cxx_std_17)
  endif()
  include("${root}/${package}/editor.cmake")
endfunction()

# Called by editor.cmake, in the scope of the function above.
function(_kernpack_describe_source file flags)
  list(PREPEND flags ${as_cuda})
  target_sources(${target} PRIVATE "${file}")
  set_source_files_properties("${file}" TARGET_DIRECTORY ${target} PROPERTIES
                              LANGUAGE ${language} COMPILE_OPTIONS "${flags}")
endfunction()
