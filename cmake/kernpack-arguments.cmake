# Checks the arguments of the public functions. cmake_parse_arguments takes a misspelt keyword for
# a value of the keyword before it, so the values are checked too.

# _kernpack_check_arguments(<function> KEYWORDS <all>... [FILES <keyword>] [LOWER_CASE <keyword>...]
#                           [FOLDERS <keyword>...])
#
# Reads the caller's arg_ variables. The FILES keyword is required, and its files must exist.
function(_kernpack_check_arguments function)
  cmake_parse_arguments(PARSE_ARGV 1 rule "" "FILES" "KEYWORDS;LOWER_CASE;FOLDERS")
  set(unknown ${arg_UNPARSED_ARGUMENTS})
  foreach(keyword IN LISTS rule_FILES rule_LOWER_CASE rule_FOLDERS)
    foreach(value IN LISTS arg_${keyword})
      if(value MATCHES "^[A-Z][A-Z_]+$" AND NOT EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${value}")
        list(APPEND unknown "${value}")
      endif()
    endforeach()
  endforeach()
  if(NOT "${unknown}" STREQUAL "")
    list(GET unknown 0 first)
    list(JOIN rule_KEYWORDS ", " valid)
    message(FATAL_ERROR "${function}: unknown argument '${first}'. The keywords are ${valid}.")
  endif()

  # A variable that is empty in some configurations is a usual way to fill an optional list.
  set(bare ${arg_KEYWORDS_MISSING_VALUES})
  list(REMOVE_ITEM bare ARCHITECTURES FORMS LINK_LIBRARIES)
  if(rule_FILES AND "${arg_${rule_FILES}}" STREQUAL "")
    set(bare ${rule_FILES})
  endif()
  if(bare)
    list(GET bare 0 first)
    message(FATAL_ERROR "${function}: ${first} needs a value.")
  endif()

  foreach(file IN LISTS arg_${rule_FILES})
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    if(NOT EXISTS "${file}")
      message(FATAL_ERROR "${function}: there is no file '${file}'. It is read while CMake "
                          "configures, so it cannot be a product of the build.")
    endif()
  endforeach()
endfunction()

# Fails unless <name> was made by add_cuda_jit_kernels or import_cuda_jit_kernels.
function(_kernpack_require_library function name)
  set(packages "")
  if(TARGET "${name}")
    get_property(packages TARGET "${name}" PROPERTY KERNPACK_PACKAGES)
  endif()
  if(NOT packages)
    message(FATAL_ERROR "${function}: '${name}' is no target of add_cuda_jit_kernels or "
                        "import_cuda_jit_kernels.")
  endif()
endfunction()

# Runs at the end of each directory from the call's upwards, since a target may be defined after
# the call, and an imported one may be visible in only some of them.
function(_kernpack_check_link_libraries name)
  get_property(items TARGET ${name} PROPERTY _KERNPACK_UNSEEN_LIBRARIES)
  set(unseen "")
  foreach(item IN LISTS items)
    if(NOT TARGET "${item}")
      list(APPEND unseen "${item}")
    endif()
  endforeach()
  set_property(TARGET ${name} PROPERTY _KERNPACK_UNSEEN_LIBRARIES ${unseen})
  if(NOT unseen STREQUAL "" AND CMAKE_CURRENT_BINARY_DIR STREQUAL CMAKE_BINARY_DIR)
    list(GET unseen 0 first)
    message(FATAL_ERROR "'${first}', in the LINK_LIBRARIES of ${name}, is neither a target nor a "
                        "keyword. Give other libraries to target_link_libraries.")
  endif()
endfunction()
