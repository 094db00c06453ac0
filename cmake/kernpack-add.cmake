# Turns manifests into build steps.

# add_cuda_jit_kernels(<name> MANIFESTS <file>... [ARCHITECTURES <arch>...] [FORMS <form>...]
#                      [LINK_LIBRARIES <target>...] [EXTERNAL])
#
# Makes the static library <name>, which holds each manifest's package and offers its header as
# <package/kernels.hpp>. There is one build step for each unit and architecture.
function(add_cuda_jit_kernels name)
  set(lists MANIFESTS ARCHITECTURES FORMS LINK_LIBRARIES)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXTERNAL" "" "${lists}")
  _kernpack_check_arguments(add_cuda_jit_kernels KEYWORDS ${lists} EXTERNAL
                            FILES MANIFESTS LOWER_CASE ARCHITECTURES FORMS)
  _kernpack_require_compiler(compiler)
  _kernpack_require_nvcc()
  _kernpack_add_library(${name} ${arg_EXTERNAL} ${arg_LINK_LIBRARIES})
  _kernpack_folders(${name} root built)
  _kernpack_add_settings_step(${name})
  # A header is written before its kernels are compiled, so their types come in a second one.
  target_include_directories(${name} SYSTEM INTERFACE "$<BUILD_INTERFACE:${built}/device-types>")

  _kernpack_cuda_setting(defaults CMAKE_CUDA_ARCHITECTURES CUDAARCHS)
  if(NOT defaults)
    set(defaults "")
  endif()
  list(TRANSFORM defaults PREPEND "--default-arch=")
  list(TRANSFORM arg_ARCHITECTURES PREPEND "--arch=")
  list(TRANSFORM arg_FORMS PREPEND "--forms=")
  set(choices --nvcc "${KERNPACK_NVCC}" ${arg_FORMS})

  foreach(manifest IN LISTS arg_MANIFESTS)
    cmake_path(ABSOLUTE_PATH manifest NORMALIZE)
    _kernpack_ask(${name} plan "${manifest}" ${choices} ${arg_ARCHITECTURES} ${defaults}
                  --folder "${root}")
    include("${root}/answer.cmake")
    _kernpack_attach_package(${name} ${kernpack_package} "${manifest}")
    if(kernpack_headers_beside_manifest)
      cmake_path(GET manifest PARENT_PATH beside)
      target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${beside}>")
    endif()

    _kernpack_add_unit_steps(results ${name} "${manifest}" ${kernpack_package} ${kernpack_steps})
    set(folder "${built}/${kernpack_package}")
    set(types "${built}/device-types/${kernpack_package}/device_types.hpp")
    list(TRANSFORM kernpack_architectures PREPEND "--arch=")
    add_custom_command(
      OUTPUT "${folder}.kernpack"
      BYPRODUCTS "${types}"
      COMMAND "${compiler}" cmake-step pack "${manifest}" ${choices} ${kernpack_architectures}
              --folder "${folder}" --settings "${built}/settings.txt"
              --output "${folder}.kernpack" --include "${types}"
      DEPENDS ${results} "${root}/${kernpack_package}/manifest.digest" "${compiler}"
      COMMENT "Packing ${kernpack_package}"
      VERBATIM)
  endforeach()
endfunction()

# Adds a command for each further argument, which reads <unit>-<architecture>, and sets <out> to
# their outputs. A command depends on its unit's digest, and not on the manifest.
function(_kernpack_add_unit_steps out name manifest package)
  _kernpack_require_compiler(compiler)
  _kernpack_folders(${name} root built)
  # For Make, CMake adds a new depfile to the ones that it has read, so a deleted header would
  # rebuild its unit for ever. Without its record, it reads them all afresh.
  set(forget "")
  if(CMAKE_GENERATOR MATCHES "Makefiles")
    set(forget COMMAND "${CMAKE_COMMAND}" -E rm -f CMakeFiles/${name}.dir/compiler_depend.internal)
  endif()
  set(results "")
  foreach(step IN LISTS ARGN)
    string(REGEX MATCH "^(.*)-(.*)$" step "${step}")
    set(unit "${root}/${package}/units/${CMAKE_MATCH_1}")
    set(stem "${built}/${package}/${step}")
    add_custom_command(
      OUTPUT "${stem}.built"
      COMMAND "${compiler}" cmake-step unit "${manifest}" --unit "${unit}.unit"
              --arch ${CMAKE_MATCH_2} --settings "${built}/settings.txt"
              --folder "${CMAKE_BINARY_DIR}" --output "${stem}.built" --depfile "${stem}.d"
      ${forget}
      DEPENDS "${unit}.digest" "${built}/settings.txt" "${compiler}"
      DEPFILE "${stem}.d"
      COMMENT "Building unit ${CMAKE_MATCH_1} of ${package} for sm_${CMAKE_MATCH_2}"
      VERBATIM)
    list(APPEND results "${stem}.built")
  endforeach()
  set(${out} "${results}" PARENT_SCOPE)
endfunction()
