# Chooses the kernpack program, and calls it while CMake configures.

# Makes KERNPACK_COMPILER and kernpack::compiler name the same program; the variable wins. Code
# that the program generates calls the runtime's internals, so it must be of the same <version>.
function(_kernpack_adopt_compiler version)
  if(TARGET kernpack::compiler)
    get_target_property(program kernpack::compiler LOCATION)
    if(NOT KERNPACK_COMPILER OR KERNPACK_COMPILER STREQUAL program)
      set(KERNPACK_COMPILER "${program}" PARENT_SCOPE)
      return()
    endif()
  elseif(NOT KERNPACK_COMPILER)
    return()
  endif()
  find_program(_kernpack_program NAMES "${KERNPACK_COMPILER}" NO_CACHE NO_CMAKE_FIND_ROOT_PATH)
  execute_process(COMMAND "${_kernpack_program}" --version
                  OUTPUT_VARIABLE banner OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT banner STREQUAL "kernpack ${version}")
    message(FATAL_ERROR "KERNPACK_COMPILER is '${KERNPACK_COMPILER}', which is not kernpack "
                        "${version}. Its --version gave '${banner}'.")
  endif()
  if(NOT TARGET kernpack::compiler)
    add_executable(kernpack::compiler IMPORTED GLOBAL)
  endif()
  set_property(TARGET kernpack::compiler PROPERTY IMPORTED_LOCATION "${_kernpack_program}")
  # The list stays as it is: if it is empty, CMake 4.4.3 crashes on reading the target's LOCATION.
  get_property(configurations TARGET kernpack::compiler PROPERTY IMPORTED_CONFIGURATIONS)
  foreach(configuration IN LISTS configurations)
    set_property(TARGET kernpack::compiler PROPERTY IMPORTED_LOCATION_${configuration}
                 "${_kernpack_program}")
  endforeach()
endfunction()

# Sets <out> to the program's path.
function(_kernpack_require_compiler out)
  if(NOT TARGET kernpack::runtime)
    message(FATAL_ERROR "kernpack's targets are not visible in this directory. Call "
                        "find_package(kernpack) here or in a directory above.")
  elseif(NOT TARGET kernpack::compiler)
    message(FATAL_ERROR "This kernpack is the runtime alone. Name the kernpack program in "
                        "KERNPACK_COMPILER before kernpack is found or added.")
  endif()
  get_target_property(program kernpack::compiler LOCATION)
  set(${out} "${program}" PARENT_SCOPE)
endfunction()

# Runs a step that reads <file>. It writes the package's header, and answer.cmake in the folder of
# the library <name>. CMake configures again when the file or the program changes.
function(_kernpack_ask name step file)
  _kernpack_require_compiler(compiler)
  _kernpack_folders(${name} root built)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}" "${compiler}")
  execute_process(
    COMMAND "${compiler}" cmake-step ${step} "${file}" ${ARGN} --include "${root}/include"
            --output "${root}/answer.cmake"
    RESULT_VARIABLE status)
  if(NOT status MATCHES "^[0-9]+$")
    message(FATAL_ERROR "'${compiler}' failed: ${status}. A cross build needs KERNPACK_COMPILER.")
  elseif(NOT status EQUAL 0)
    message(FATAL_ERROR "kernpack cannot use '${file}', for the reason above.")
  endif()
endfunction()
