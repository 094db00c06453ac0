# The static library that carries packages, whether they are built or imported.

# Sets <root> to the library's folder, and <built> to that of the configuration being built.
function(_kernpack_folders name root built)
  get_target_property(folder ${name} BINARY_DIR)
  string(APPEND folder "/kernpack-build/${name}")
  set(${root} "${folder}" PARENT_SCOPE)
  set(${built} "${folder}/$<IF:$<BOOL:$<CONFIG>>,$<CONFIG>,NoConfig>" PARENT_SCOPE)
endfunction()

# Further arguments are its LINK_LIBRARIES. They are public, since the generated header may name
# their types.
function(_kernpack_add_library name external)
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    message(FATAL_ERROR "${name} is a C++ library. Add CXX to the project's LANGUAGES.")
  endif()
  # Callers must wait for the header of device types, which packing writes. Under CMP0154 they
  # would wait only for a file set, and no installed one may depend on the configuration.
  block(SCOPE_FOR POLICIES)
    cmake_policy(VERSION 3.25)
    add_library(${name} STATIC)
  endblock()
  target_link_libraries(${name} PUBLIC kernpack::runtime ${ARGN})
  set(plain_names ${ARGN})
  list(FILTER plain_names INCLUDE REGEX "^[A-Za-z0-9_][A-Za-z0-9_.:+-]*$")

  # The assembler reads the package from this build tree. A launcher may compile elsewhere, and LTO
  # would put the reading off until a link, which may come after the library is installed.
  set_target_properties(${name} PROPERTIES
    CXX_COMPILER_LAUNCHER "" INTERPROCEDURAL_OPTIMIZATION OFF UNITY_BUILD OFF
    CXX_SCAN_FOR_MODULES OFF POSITION_INDEPENDENT_CODE ON
    _KERNPACK_EXTERNAL ${external} _KERNPACK_UNSEEN_LIBRARIES "${plain_names}")
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-lto>")

  _kernpack_folders(${name} root built)
  target_include_directories(${name} SYSTEM INTERFACE "$<BUILD_INTERFACE:${root}/include>")
  if(KERNPACK_CUDA_INCLUDE_DIR)
    target_include_directories(${name} SYSTEM INTERFACE
                               "$<BUILD_INTERFACE:${KERNPACK_CUDA_INCLUDE_DIR}>")
  endif()
  _kernpack_defer("${CMAKE_CURRENT_BINARY_DIR}" _kernpack_remove_stale_headers ${name})
  _kernpack_defer_upwards(_kernpack_check_link_libraries ${name})
  if(external)
    _kernpack_add_placing_step(${name})
  endif()
endfunction()

# Gives the library a package's header, and the source that embeds or finds <package>.kernpack.
# <origin> is the manifest or the imported file.
function(_kernpack_attach_package name package origin)
  get_property(rival TARGET ${name} PROPERTY _KERNPACK_ORIGIN_${package})
  if(rival)
    message(FATAL_ERROR "${name} has two packages named '${package}':\n  ${rival}\n  ${origin}\n"
                        "Rename one, or merge them.")
  endif()
  _kernpack_require_compiler(compiler)
  _kernpack_folders(${name} root built)
  set(stem "${built}/${package}")
  set_property(TARGET ${name} PROPERTY _KERNPACK_ORIGIN_${package} "${origin}")
  set_property(TARGET ${name} APPEND PROPERTY KERNPACK_PACKAGES ${package})
  set_property(TARGET ${name} APPEND PROPERTY KERNPACK_PACKAGE_FILES "${stem}.kernpack")

  # Two such libraries define the same function, and the linker would silently take the first.
  set_property(TARGET ${name} APPEND PROPERTY COMPATIBLE_INTERFACE_STRING
               KERNPACK_OWNER_OF_${package})
  set_property(TARGET ${name} PROPERTY INTERFACE_KERNPACK_OWNER_OF_${package} ${name})

  set(how "")
  set(verb Embedding)
  get_property(external TARGET ${name} PROPERTY _KERNPACK_EXTERNAL)
  if(external)
    _kernpack_claim_file_name(${name} ${package})
    set(how --external "$<TARGET_PROPERTY:${name},_KERNPACK_SEARCH_FLAGS>")
    set(verb Locating)
  endif()
  add_custom_command(
    OUTPUT "${stem}.cpp"
    COMMAND "${compiler}" cmake-step import "${stem}.kernpack" --source "${stem}.cpp" ${how}
    DEPENDS "${stem}.kernpack" "${compiler}"
    COMMENT "${verb} ${package}"
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${name} PRIVATE "${stem}.cpp"
                 INTERFACE FILE_SET HEADERS BASE_DIRS "${root}/include"
                           FILES "${root}/include/${package}/kernels.hpp")
endfunction()

# The header of a renamed package would still compile, and fail only at the link.
function(_kernpack_remove_stale_headers name)
  _kernpack_folders(${name} root built)
  get_property(packages TARGET ${name} PROPERTY KERNPACK_PACKAGES)
  file(GLOB present RELATIVE "${root}/include" "${root}/include/*")
  list(REMOVE_ITEM present ${packages})
  foreach(package IN LISTS present)
    file(REMOVE_RECURSE "${root}/include/${package}")
  endforeach()
endfunction()
