# Shows a target's usage requirements as nvcc would get them, in a project without the CUDA
# language. There CMake evaluates every generator expression for C++, and drops what is for CUDA.
#
# Each target that the library may link gets a view: an imported interface library with the same
# properties, in which conditions on the language are already decided. Views link views, so CMake
# still does the transitive closure, and evaluates all other expressions.

# Decides the expressions on the language and on the CUDA compiler in the variable <variable>.
function(_kernpack_resolve_as_cuda variable)
  set(text "${${variable}}")
  set(others "([^$<>]*,)?")
  set(rest "(,[^$<>]*)?>")
  string(REGEX REPLACE "\\$<COMPILE_LANGUAGE:${others}CUDA${rest}" "$<1:1>" text "${text}")
  string(REGEX REPLACE "\\$<COMPILE_LANG_AND_ID:CUDA,${others}NVIDIA${rest}" "$<1:1>"
         text "${text}")
  string(REGEX REPLACE "\\$<CUDA_COMPILER_ID:${others}NVIDIA${rest}" "$<1:1>" text "${text}")
  string(REGEX REPLACE "\\$<(COMPILE_LANGUAGE|COMPILE_LANG_AND_ID|CUDA_COMPILER_ID):[^$<>]*>"
         "$<1:0>" text "${text}")
  string(REPLACE "$<COMPILE_LANGUAGE>" "CUDA" text "${text}")
  string(REPLACE "$<CUDA_COMPILER_ID>" "NVIDIA" text "${text}")
  if(text MATCHES "\\$<CUDA_COMPILER_VERSION")
    _kernpack_nvcc_version(version)
    string(REPLACE "$<CUDA_COMPILER_VERSION>" "${version}" text "${text}")
    string(REPLACE "$<CUDA_COMPILER_VERSION:" "$<VERSION_EQUAL:${version}," text "${text}")
  endif()
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# Makes or updates the view <prefix><target>, and sets <out> to the names that it refers to. <side>
# is INTERFACE_ for what a target passes on, and empty for what it is built with.
function(_kernpack_update_view out prefix target side)
  set(view ${prefix}${target})
  if(NOT TARGET ${view})
    add_library(${view} INTERFACE IMPORTED GLOBAL)
  endif()
  get_property(links TARGET ${target} PROPERTY ${side}LINK_LIBRARIES)
  if(side STREQUAL "INTERFACE_")
    get_property(direct TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES_DIRECT)
    list(PREPEND links ${direct})
  endif()
  string(REGEX REPLACE "\\$<LINK_ONLY:[^$<>]*>|::@(\\([^;]*\\))?" "" links "${links}")
  _kernpack_link_words(names "${links}")
  set_property(TARGET ${view} PROPERTY INTERFACE_LINK_LIBRARIES
               "${prefix}$<JOIN:$<1:${links}>,;${prefix}>")
  set_property(TARGET ${view} PROPERTY _KERNPACK_LINK_WORDS "${names}")

  set(borrowed "\\$<TARGET_PROPERTY:([^$<>,]+),(INTERFACE_(INCLUDE_DIRECTORIES|COMPILE_[A-Z]+))>")
  foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS COMPILE_FEATURES)
    get_property(value TARGET ${target} PROPERTY ${side}${property})
    if(side STREQUAL "" AND property STREQUAL "COMPILE_DEFINITIONS")
      # Unlike the directory's other properties, this one is not copied into its targets.
      get_target_property(home ${target} BINARY_DIR)
      get_directory_property(inherited DIRECTORY "${home}" COMPILE_DEFINITIONS)
      string(PREPEND value "${inherited};")
    endif()
    _kernpack_resolve_as_cuda(value)
    string(REGEX MATCHALL "${borrowed}" references "${value}")
    foreach(reference IN LISTS references)
      string(REGEX MATCH "${borrowed}" reference "${reference}")
      if(TARGET ${CMAKE_MATCH_1} OR TARGET ${prefix}${CMAKE_MATCH_1})
        list(APPEND names ${CMAKE_MATCH_1})
        string(REPLACE "${reference}"
               "$<TARGET_PROPERTY:${prefix}${CMAKE_MATCH_1},${CMAKE_MATCH_2}>" value "${value}")
      endif()
    endforeach()
    set_property(TARGET ${view} PROPERTY INTERFACE_${property} "${value}")
  endforeach()
  set(${out} "${names}" PARENT_SCOPE)
endfunction()

# A target imported in a directory that is not above the call cannot be read, and has no view. CMake
# can still evaluate it for C++ through the <target> that links it, which serves all but options.
function(_kernpack_cover_hidden_links prefix target side)
  get_property(words TARGET ${prefix}${target} PROPERTY _KERNPACK_LINK_WORDS)
  set(imported "")
  if(TARGET ${target})
    get_target_property(home ${target} BINARY_DIR)
    get_directory_property(imported DIRECTORY "${home}" IMPORTED_TARGETS)
  endif()
  foreach(word IN LISTS words)
    if(NOT TARGET ${prefix}${word} AND (word MATCHES "::" OR word IN_LIST imported))
      message(STATUS "kernpack: ${word}, which ${target} links, is not visible to the kernels' "
                     "directory. Its CUDA-only settings need a GLOBAL import or the CUDA language.")
      foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_FEATURES)
        set_property(TARGET ${prefix}${target} APPEND PROPERTY INTERFACE_${property}
                     "$<TARGET_PROPERTY:${target},${side}${property}>")
      endforeach()
      return()
    endif()
  endforeach()
endfunction()

# Updates the views for the library <name>, whose own is _kernpack.<name>.<name>. Runs at the end of
# each directory from the call's upwards: targets change until the last, and an imported one is
# visible only in some.
function(_kernpack_update_views name)
  get_property(wanted TARGET ${name} PROPERTY _KERNPACK_NEEDS_VIEWS)
  if(NOT wanted)
    return()
  endif()
  set(prefix _kernpack.${name}.)
  get_property(earlier TARGET ${name} PROPERTY _KERNPACK_REACHED)
  _kernpack_update_view(queue ${prefix} ${name} "")
  list(APPEND queue ${earlier})
  set(reached "")
  while(NOT queue STREQUAL "")
    list(POP_FRONT queue target)
    if(NOT target STREQUAL name AND NOT target IN_LIST reached)
      list(APPEND reached ${target})
      if(TARGET ${target})
        _kernpack_update_view(more ${prefix} ${target} INTERFACE_)
        list(APPEND queue ${more})
      endif()
    endif()
  endwhile()
  set_property(TARGET ${name} PROPERTY _KERNPACK_REACHED "${reached}")

  if(CMAKE_CURRENT_BINARY_DIR STREQUAL CMAKE_BINARY_DIR)
    _kernpack_cover_hidden_links(${prefix} ${name} "")
    foreach(target IN LISTS reached)
      if(TARGET ${prefix}${target})
        _kernpack_cover_hidden_links(${prefix} ${target} INTERFACE_)
      endif()
    endforeach()
  endif()
endfunction()
