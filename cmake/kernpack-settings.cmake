# Writes what the unit steps take from CMake: the tools, and the library's include paths,
# definitions, standard and flags. compiler/step/settings.hpp describes the file.

# Sets <out> to <variable>, or else to what the environment's <initial> was when first seen, as
# enabling the CUDA language would have done.
function(_kernpack_cuda_setting out variable initial)
  if(NOT DEFINED CACHE{_KERNPACK_${initial}})
    set(_KERNPACK_${initial} "$ENV{${initial}}" CACHE INTERNAL "")
  endif()
  if(DEFINED ${variable})
    set(${out} "${${variable}}" PARENT_SCOPE)
  else()
    set(${out} "${_KERNPACK_${initial}}" PARENT_SCOPE)
  endif()
endfunction()

# Units wait for the copy that this step makes, and it waits for the library's sources. So a
# generated header is there before any unit, yet rebuilds only those that include it.
function(_kernpack_add_settings_step name)
  _kernpack_folders(${name} root built)
  # Make repeats a step that leaves its output alone, so there it is silent.
  set(comment "")
  if(CMAKE_GENERATOR MATCHES "Ninja")
    set(comment "Collecting the settings of ${name}")
  endif()
  add_custom_command(
    OUTPUT "${built}/settings.txt"
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${built}/settings.in" "${built}/settings.txt"
    DEPENDS "${built}/settings.in"
            "$<FILTER:$<TARGET_PROPERTY:${name},SOURCES>,EXCLUDE,/kernpack-build/|[.]rule$>"
    COMMENT "${comment}"
    VERBATIM)
  _kernpack_cuda_setting(launcher CMAKE_CUDA_COMPILER_LAUNCHER CMAKE_CUDA_COMPILER_LAUNCHER)
  set_property(TARGET ${name} PROPERTY CUDA_COMPILER_LAUNCHER "${launcher}")
  _kernpack_defer("${CMAKE_CURRENT_BINARY_DIR}" _kernpack_write_settings ${name})
  _kernpack_defer_upwards(_kernpack_update_views ${name})
endfunction()

# sccache fails the build on every nvcc command that makes LTO-IR.
function(_kernpack_launcher out name)
  get_property(launcher TARGET ${name} PROPERTY CUDA_COMPILER_LAUNCHER)
  if(launcher MATCHES "(^|[/;])sccache($|;)")
    set(launcher "")
    get_property(told GLOBAL PROPERTY _KERNPACK_TOLD_OF_SCCACHE)
    if(NOT told)
      message(STATUS "kernpack: kernel units bypass sccache, which cannot run their nvcc commands. "
                     "ccache can.")
      set_property(GLOBAL PROPERTY _KERNPACK_TOLD_OF_SCCACHE ON)
    endif()
  endif()
  set(${out} "${launcher}" PARENT_SCOPE)
endfunction()

# Sets <out> to the lines for CMAKE_CUDA_FLAGS and for each configuration's flags.
function(_kernpack_flag_lines out)
  _kernpack_cuda_setting(flags CMAKE_CUDA_FLAGS CUDAFLAGS)
  string(REPLACE "\n" " " flags "${flags}")
  set(lines "flag=SHELL:${flags}\n")
  set(configurations ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
  string(TOUPPER "${configurations}" configurations)
  list(REMOVE_DUPLICATES configurations)
  foreach(configuration IN LISTS configurations)
    set(flags "")
    if(DEFINED CMAKE_CUDA_FLAGS_${configuration})
      string(REPLACE ">" "$<ANGLE-R>" flags "${CMAKE_CUDA_FLAGS_${configuration}}")
    elseif(configuration MATCHES "^(RELEASE|RELWITHDEBINFO|MINSIZEREL)$")
      # Of CMake's defaults for these, only this one reaches device code.
      set(flags -DNDEBUG)
    endif()
    string(APPEND lines "$<$<CONFIG:${configuration}>:flag=SHELL:${flags}\n>")
  endforeach()
  set(${out} "${lines}" PARENT_SCOPE)
endfunction()

# Runs at the end of the call's directory, which is where CMake reads the flags for any target.
function(_kernpack_write_settings name)
  if(CMAKE_CUDA_COMPILER_LOADED AND CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
    set(language CUDA)
    set(source "${name},")
  else()
    set(language CXX)
    set(source "_kernpack.${name}.${name},INTERFACE_")
    set_property(TARGET ${name} PROPERTY _KERNPACK_NEEDS_VIEWS ON)
  endif()
  _kernpack_cuda_setting(host_compiler CMAKE_CUDA_HOST_COMPILER CUDAHOSTCXX)
  _kernpack_launcher(launcher ${name})
  _kernpack_flag_lines(flags)
  set(text "nvcc=${KERNPACK_NVCC}
host_compiler=${host_compiler}
python=${KERNPACK_PYTHON}
launcher=$<JOIN:$<1:${launcher}>,\nlauncher=>
std=$<TARGET_PROPERTY:${name},CUDA_STANDARD>
feature=cxx_std_$<TARGET_PROPERTY:${name},CXX_STANDARD>
${flags}")
  set(keys include define flag feature)
  set(properties INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS COMPILE_FEATURES)
  foreach(key property IN ZIP_LISTS keys properties)
    set(values "$<REMOVE_DUPLICATES:$<TARGET_PROPERTY:${source}${property}>>")
    string(APPEND text "${key}=$<JOIN:${values},\n${key}=>\n")
  endforeach()
  _kernpack_folders(${name} root built)
  file(GENERATE OUTPUT "${built}/settings.in" CONTENT "${text}"
       CONDITION "$<COMPILE_LANGUAGE:${language}>" TARGET ${name})
endfunction()
