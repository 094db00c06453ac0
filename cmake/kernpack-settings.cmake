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

# Sets <out> to what a command with a depfile must also do. For Make, CMake adds a new depfile to
# the ones that it has read, so a deleted input would repeat the command for ever. Without its
# record, it reads them all afresh.
function(_kernpack_forget_depfiles out name)
  set(forget "")
  if(CMAKE_GENERATOR MATCHES "Makefiles")
    set(forget COMMAND "${CMAKE_COMMAND}" -E rm -f CMakeFiles/${name}.dir/compiler_depend.internal)
  endif()
  set(${out} "${forget}" PARENT_SCOPE)
endfunction()

# Units wait for the copy that this step makes, and it waits for the library's sources. So a
# generated header is there before any unit, yet rebuilds only those that include it.
function(_kernpack_add_settings_step name)
  _kernpack_require_compiler(compiler)
  _kernpack_folders(${name} root built)
  _kernpack_forget_depfiles(forget ${name})
  set(generated "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.dir/flags.make")
  if(CMAKE_GENERATOR STREQUAL "Ninja")
    set(generated "${CMAKE_BINARY_DIR}/build.ninja")
  elseif(CMAKE_GENERATOR MATCHES "Ninja")
    set(generated "${CMAKE_BINARY_DIR}/CMakeFiles/impl-$<CONFIG>.ninja")
  endif()
  get_property(lists TARGET ${name} PROPERTY KERNPACK_PACKAGES)
  list(TRANSFORM lists PREPEND "--search=${root}/")
  list(TRANSFORM lists APPEND "/folders.txt")
  # Make repeats a step that leaves its output alone, so there it is silent.
  set(comment "")
  if(CMAKE_GENERATOR MATCHES "Ninja")
    set(comment "Collecting the settings of ${name}")
  endif()
  add_custom_command(
    OUTPUT "${built}/settings.txt"
    COMMAND "${compiler}" cmake-step settings "${built}/settings.in" --source "${generated}"
            --unit ${name} ${lists} --folder "${CMAKE_BINARY_DIR}"
            --output "${built}/settings.txt" --depfile "${built}/settings.d"
    ${forget}
    DEPFILE "${built}/settings.d"
    DEPENDS "${built}/settings.in"
            "$<FILTER:$<TARGET_PROPERTY:${name},SOURCES>,EXCLUDE,/kernpack-build/|[.]rule$>"
    COMMENT "${comment}"
    VERBATIM)
  _kernpack_cuda_setting(launcher CMAKE_CUDA_COMPILER_LAUNCHER CMAKE_CUDA_COMPILER_LAUNCHER)
  set_property(TARGET ${name} PROPERTY CUDA_COMPILER_LAUNCHER "${launcher}")
  _kernpack_defer("${CMAKE_CURRENT_BINARY_DIR}" _kernpack_write_settings ${name})
  _kernpack_defer_upwards(_kernpack_update_views ${name})
endfunction()

# Sets <out> to the lines that every configuration has: the folder in which nvcc would run, the
# arguments that come with the compiler, and CMAKE_CUDA_FLAGS.
function(_kernpack_common_lines out)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}")
  if(CMAKE_GENERATOR MATCHES "Ninja")
    set(folder "${CMAKE_BINARY_DIR}")
  endif()
  _kernpack_named_compiler(program arguments)
  _kernpack_cuda_setting(flags CMAKE_CUDA_FLAGS CUDAFLAGS)
  string(REPLACE "\n" " " flags "${flags}")
  set(${out} "folder=${folder}\nflag=SHELL:${arguments}\nflag=SHELL:${flags}\n" PARENT_SCOPE)
endfunction()

# Sets <out> to those, and to the lines for each configuration's flags.
function(_kernpack_flag_lines out)
  _kernpack_common_lines(lines)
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

# Sets <out> to what stands before a property's name in $<TARGET_PROPERTY:...>, for the value that
# nvcc would get.
function(_kernpack_requirements_source out name)
  if(CMAKE_CUDA_COMPILER_LOADED AND CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
    set(${out} "${name}," PARENT_SCOPE)
  else()
    set(${out} "_kernpack.${name}.${name},INTERFACE_" PARENT_SCOPE)
  endif()
endfunction()

# Runs at the end of the call's directory, which is where CMake reads the flags for any target.
function(_kernpack_write_settings name)
  _kernpack_requirements_source(source ${name})
  set(language CUDA)
  if(NOT source STREQUAL "${name},")
    set(language CXX)
    set_property(TARGET ${name} PROPERTY _KERNPACK_NEEDS_VIEWS ON)
  endif()
  _kernpack_cuda_setting(host_compiler CMAKE_CUDA_HOST_COMPILER CUDAHOSTCXX)
  get_property(launcher TARGET ${name} PROPERTY CUDA_COMPILER_LAUNCHER)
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
