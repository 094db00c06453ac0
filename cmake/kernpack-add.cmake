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
  # A header is written before its kernels are compiled, so their types come in a second one.
  target_include_directories(${name} SYSTEM INTERFACE "$<BUILD_INTERFACE:${built}/device-types>")

  _kernpack_cuda_setting(defaults CMAKE_CUDA_ARCHITECTURES CUDAARCHS)
  if(NOT defaults STREQUAL "")
    set_property(TARGET ${name} PROPERTY CUDA_ARCHITECTURES "${defaults}")
  endif()
  set_property(TARGET ${name} PROPERTY _KERNPACK_ARCHITECTURES ${arg_ARCHITECTURES})
  set_property(TARGET ${name} PROPERTY _KERNPACK_FORMS ${arg_FORMS})
  foreach(manifest IN LISTS arg_MANIFESTS)
    cmake_path(ABSOLUTE_PATH manifest NORMALIZE)
    _kernpack_ask(${name} name "${manifest}")
    include("${root}/answer.cmake")
    _kernpack_attach_package(${name} ${kernpack_package} "${manifest}")
    if(kernpack_headers_beside_manifest)
      cmake_path(GET manifest PARENT_PATH beside)
      target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${beside}>")
    endif()
  endforeach()
  _kernpack_add_settings_step(${name})
  _kernpack_add_editor_target(${name})
  _kernpack_defer("${CMAKE_CURRENT_BINARY_DIR}" _kernpack_plan_packages ${name})
endfunction()

# Sets <out> to the arguments that tell planning of the project's architectures. Of the library's
# options only the plain ones can be read before the build is generated.
function(_kernpack_architecture_arguments out name)
  _kernpack_folders(${name} root built)
  get_property(arguments TARGET ${name} PROPERTY CUDA_ARCHITECTURES)
  if(NOT arguments)
    set(arguments "")
  endif()
  list(TRANSFORM arguments PREPEND "--default-arch=")

  get_property(options TARGET ${name} PROPERTY COMPILE_OPTIONS)
  _kernpack_resolve_as_cuda(options)
  string(REGEX REPLACE "\\$<\\$<1:1>:([^$<>]*)>" "\\1" options "${options}")
  string(GENEX_STRIP "${options}" options)
  list(JOIN options "\nflag=" options)
  _kernpack_common_lines(lines)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" configuration)
  file(WRITE "${root}/flags.txt"
       "${lines}flag=SHELL:${CMAKE_CUDA_FLAGS_${configuration}}\nflag=${options}\n")
  list(APPEND arguments --settings "${root}/flags.txt")

  set(torch "${TORCH_CUDA_ARCH_LIST}")
  if(NOT torch AND (Torch_FOUND OR TORCH_FOUND))
    set(torch "$ENV{TORCH_CUDA_ARCH_LIST}")
  endif()
  if(torch)
    string(REPLACE ";" "," torch "${torch}")
    list(APPEND arguments --torch "${torch}")
  endif()
  set(${out} "${arguments}" PARENT_SCOPE)
endfunction()

# Adds the steps of each package. Runs at the end of the call's directory, since properties and
# flags that are set after the call choose architectures too.
function(_kernpack_plan_packages name)
  _kernpack_require_compiler(compiler)
  _kernpack_folders(${name} root built)
  get_property(named TARGET ${name} PROPERTY _KERNPACK_ARCHITECTURES)
  get_property(choices TARGET ${name} PROPERTY _KERNPACK_FORMS)
  list(TRANSFORM named PREPEND "--arch=")
  list(TRANSFORM choices PREPEND "--forms=")
  list(APPEND choices --nvcc "${KERNPACK_NVCC}")
  _kernpack_architecture_arguments(defaults ${name})
  _kernpack_editor_arguments(for_editors ${name})
  get_property(packages TARGET ${name} PROPERTY KERNPACK_PACKAGES)
  foreach(package IN LISTS packages)
    get_property(manifest TARGET ${name} PROPERTY _KERNPACK_ORIGIN_${package})
    _kernpack_ask(${name} plan "${manifest}" ${choices} ${named} ${defaults} ${for_editors}
                  --folder "${root}")
    include("${root}/answer.cmake")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernpack_files})
    _kernpack_show_to_editors(${name} ${package} ${kernpack_architectures})
    _kernpack_add_unit_steps(results ${name} ${package} ${kernpack_steps})

    set(folder "${built}/${package}")
    set(types "${built}/device-types/${package}/device_types.hpp")
    list(TRANSFORM kernpack_architectures PREPEND "--arch=")
    if(kernpack_takes_defaults)
      list(APPEND kernpack_architectures --takes-defaults
           "--default-arch=OFF,$<JOIN:$<TARGET_PROPERTY:${name},CUDA_ARCHITECTURES>,$<COMMA>>")
    endif()
    add_custom_command(
      OUTPUT "${folder}.kernpack"
      BYPRODUCTS "${types}"
      COMMAND "${compiler}" cmake-step pack "${manifest}" ${choices} ${kernpack_architectures}
              --folder "${folder}" --settings "${built}/settings.txt"
              --output "${folder}.kernpack" --include "${types}"
      DEPENDS ${results} "${root}/${package}/manifest.digest" "${compiler}"
      COMMENT "Packing ${package}"
      VERBATIM)
  endforeach()
endfunction()

# Adds a command for each further argument, which reads <unit>-<architecture>, and sets <out> to
# their outputs. A command depends on its unit's digest, and not on the manifest.
function(_kernpack_add_unit_steps out name package)
  _kernpack_require_compiler(compiler)
  _kernpack_folders(${name} root built)
  _kernpack_forget_depfiles(forget ${name})
  set(results "")
  foreach(step IN LISTS ARGN)
    string(REGEX MATCH "^(.*)-(.*)$" step "${step}")
    set(unit "${root}/${package}/units/${CMAKE_MATCH_1}")
    set(stem "${built}/${package}/${step}")
    add_custom_command(
      OUTPUT "${stem}.built"
      COMMAND "${compiler}" cmake-step unit "${root}/${package}/files.txt" --unit "${unit}.unit"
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
