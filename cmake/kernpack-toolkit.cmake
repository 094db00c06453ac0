# Finds the CUDA toolkit without enabling the CUDA language.

# Sets <program> to the CUDA compiler that the project names, if any, and <arguments> to the text of
# those that come with it: in a list, or after a blank in CUDACXX.
function(_kernpack_named_compiler program arguments)
  _kernpack_cuda_setting(named CMAKE_CUDA_COMPILER CUDACXX)
  set(rest "${CMAKE_CUDA_COMPILER_ARG1}")
  if(NOT named OR CMAKE_CUDA_COMPILER_ID STREQUAL "Clang")
    set(named "")
    set(rest "")
  elseif(NOT EXISTS "${named}")
    if(NOT DEFINED CMAKE_CUDA_COMPILER)
      separate_arguments(named UNIX_COMMAND "${named}")
    endif()
    set(words ${named})
    list(POP_FRONT words named)
    foreach(word IN LISTS words)
      string(REGEX REPLACE "[\\\\\"' ]" "\\\\\\0" word "${word}")
      string(APPEND rest " ${word}")
    endforeach()
  endif()
  set(${program} "${named}" PARENT_SCOPE)
  set(${arguments} "${rest}" PARENT_SCOPE)
endfunction()

# In kernpack's wheel this file is in site-packages/kernpack/lib/cmake/kernpack. Sets <out> to the
# toolkit of NVIDIA's wheels beside that, or to nothing.
function(_kernpack_toolkit_from_pip out)
  string(REGEX REPLACE "/kernpack/lib/cmake/kernpack$" "/nvidia/cu13" root
         "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  if(NOT EXISTS "${root}/bin/nvcc")
    set(root "")
  endif()
  set(${out} "${root}" PARENT_SCOPE)
endfunction()

function(_kernpack_nvcc_is_new_enough result nvcc)
  execute_process(COMMAND "${nvcc}" --version OUTPUT_VARIABLE banner ERROR_QUIET)
  if(NOT banner MATCHES "release ([0-9.]+)" OR CMAKE_MATCH_1 VERSION_LESS 12.9)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# Sets KERNPACK_NVCC, KERNPACK_CUDA_INCLUDE_DIR and KERNPACK_CUDA_LIBRARY_DIR in the cache; any may
# be NOTFOUND. The project's own nvcc is preferred, and followed when it changes.
function(_kernpack_find_toolkit)
  _kernpack_named_compiler(named arguments)
  if(NOT named STREQUAL "" AND DEFINED CACHE{_KERNPACK_NAMED_NVCC}
     AND NOT named STREQUAL _KERNPACK_NAMED_NVCC)
    unset(KERNPACK_NVCC CACHE)
  endif()
  if(NOT named STREQUAL "" OR NOT DEFINED CACHE{_KERNPACK_NAMED_NVCC})
    set(_KERNPACK_NAMED_NVCC "${named}" CACHE INTERNAL "")
  endif()

  set(purpose "The nvcc that builds kernel units")
  if(named STREQUAL "")
    _kernpack_toolkit_from_pip(from_pip)
    set(check "")
    if(from_pip AND NOT CUDAToolkit_BIN_DIR AND NOT CUDAToolkit_ROOT
       AND NOT DEFINED ENV{CUDAToolkit_ROOT})
      set(check VALIDATOR _kernpack_nvcc_is_new_enough NO_CMAKE_SYSTEM_PATH)
    endif()
    find_program(KERNPACK_NVCC nvcc DOC "${purpose}" PATH_SUFFIXES bin ${check}
                 HINTS ${CUDAToolkit_BIN_DIR} ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT
                 PATHS ENV CUDA_HOME ENV CUDA_PATH ${from_pip} /usr/local/cuda)
  else()
    find_program(KERNPACK_NVCC NAMES "${named}" DOC "${purpose}")
  endif()

  if(DEFINED CACHE{_KERNPACK_SEARCHED_NVCC} AND NOT KERNPACK_NVCC STREQUAL _KERNPACK_SEARCHED_NVCC)
    unset(KERNPACK_CUDA_INCLUDE_DIR CACHE)
    unset(KERNPACK_CUDA_LIBRARY_DIR CACHE)
  endif()
  set(_KERNPACK_SEARCHED_NVCC "${KERNPACK_NVCC}" CACHE INTERNAL "")
  set(folders "")
  if(KERNPACK_NVCC)
    _kernpack_toolkit_root(root)
    # conda keeps the headers and libraries only under targets, as a cross toolkit does its own.
    set(folders "${root}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux")
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
      list(APPEND folders "${root}/targets/sbsa-linux")
    endif()
    file(GLOB targets "${root}/targets/*")
    list(APPEND folders "${root}" ${targets})
  endif()
  # nvcc's own come before any in CMAKE_PREFIX_PATH, which a single search would try first.
  foreach(scope NO_DEFAULT_PATH "")
    find_path(KERNPACK_CUDA_INCLUDE_DIR cuda.h HINTS ${folders} PATH_SUFFIXES include ${scope})
    find_path(KERNPACK_CUDA_LIBRARY_DIR libcudart_static.a HINTS ${folders}
              PATH_SUFFIXES lib64 lib ${scope})
  endforeach()
  mark_as_advanced(KERNPACK_CUDA_INCLUDE_DIR KERNPACK_CUDA_LIBRARY_DIR)
endfunction()

function(_kernpack_require_nvcc)
  _kernpack_find_toolkit()
  if(NOT KERNPACK_NVCC AND _KERNPACK_NAMED_NVCC)
    message(FATAL_ERROR "There is no nvcc at '${_KERNPACK_NAMED_NVCC}'. Set CMAKE_CUDA_COMPILER to "
                        "one.")
  elseif(NOT KERNPACK_NVCC)
    message(FATAL_ERROR "nvcc was not found. Put it on the PATH, or set CMAKE_CUDA_COMPILER or "
                        "CUDAToolkit_ROOT. With kernpack's wheel, the extra [cu13] brings one. "
                        "import_cuda_jit_kernels needs none.")
  endif()
endfunction()

# What is called nvcc may be a script that starts the real one elsewhere, so nvcc is asked.
function(_kernpack_toolkit_root out)
  file(REAL_PATH "${KERNPACK_NVCC}" nvcc)
  cmake_path(GET nvcc PARENT_PATH bin)
  execute_process(COMMAND "${nvcc}" -v settings OUTPUT_QUIET ERROR_VARIABLE settings)
  if(settings MATCHES "#\\$ _HERE_=([^\n]+)")
    file(REAL_PATH "${CMAKE_MATCH_1}" bin)
  endif()
  cmake_path(GET bin PARENT_PATH root)
  set(${out} "${root}" PARENT_SCOPE)
endfunction()

# Sets <out> to nvcc's version, as 13.0.88.
function(_kernpack_nvcc_version out)
  execute_process(COMMAND "${KERNPACK_NVCC}" --version OUTPUT_VARIABLE banner
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "V([0-9.]+)" banner "${banner}")
  set(${out} "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()
