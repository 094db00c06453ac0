# Looks at the whole project: its directories, its targets and the links between them.

# Calls <function>(<name>) at the end of <directory>.
function(_kernpack_defer directory function name)
  # The arguments of a deferred call are evaluated only when it is made.
  cmake_language(EVAL CODE
    "cmake_language(DEFER DIRECTORY \"\${directory}\" CALL ${function} ${name})")
endfunction()

# Calls <function>(<name>) at the end of this directory, and of each one above it.
function(_kernpack_defer_upwards function name)
  set(directory "${CMAKE_CURRENT_BINARY_DIR}")
  while(NOT directory STREQUAL "")
    _kernpack_defer("${directory}" ${function} ${name})
    get_directory_property(directory DIRECTORY "${directory}" PARENT_DIRECTORY)
  endwhile()
endfunction()

# Sets <out> to every word of a link property that may name a target, whatever the generator
# expressions around it will yield.
function(_kernpack_link_words out links)
  string(REGEX REPLACE "\\$<[A-Z_0-9]+:?|>:?|," ";" words "${links}")
  list(FILTER words INCLUDE REGEX "^[A-Za-z0-9_][A-Za-z0-9_.:+-]*$")
  list(REMOVE_DUPLICATES words)
  set(${out} "${words}" PARENT_SCOPE)
endfunction()

# Sets <out> to the targets that <directory> and those below it build.
function(_kernpack_targets_below out directory)
  get_directory_property(targets DIRECTORY "${directory}" BUILDSYSTEM_TARGETS)
  get_directory_property(children DIRECTORY "${directory}" SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _kernpack_targets_below(more "${child}")
    list(APPEND targets ${more})
  endforeach()
  set(${out} "${targets}" PARENT_SCOPE)
endfunction()

# Sets <out> to the programs, shared libraries and modules that may link <name>.
function(_kernpack_binaries_linking out name)
  _kernpack_targets_below(targets "${CMAKE_BINARY_DIR}")
  foreach(target IN LISTS targets)
    get_property(own TARGET ${target} PROPERTY LINK_LIBRARIES)
    get_property(passed_on TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
    _kernpack_link_words(words "${own};${passed_on}")
    foreach(word IN LISTS words)
      if(TARGET ${word})
        get_target_property(real ${word} NAME)
        list(APPEND _kernpack_users_of_${real} ${target})
      endif()
    endforeach()
  endforeach()

  set(binaries "")
  set(queue ${name})
  while(NOT queue STREQUAL "")
    list(POP_FRONT queue target)
    list(APPEND queue ${_kernpack_users_of_${target}})
    unset(_kernpack_users_of_${target})
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
      list(APPEND binaries ${target})
    endif()
  endwhile()
  list(REMOVE_DUPLICATES binaries)
  set(${out} "${binaries}" PARENT_SCOPE)
endfunction()
