# Turns prebuilt packages into a target.

# import_cuda_jit_kernels(<name> PACKAGE <file>... [LINK_LIBRARIES <target>...] [EXTERNAL])
#
# Makes the library that add_cuda_jit_kernels would have made. It needs no CUDA toolkit.
function(import_cuda_jit_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXTERNAL" "" "PACKAGE;LINK_LIBRARIES")
  _kernpack_check_arguments(import_cuda_jit_kernels KEYWORDS PACKAGE LINK_LIBRARIES EXTERNAL
                            FILES PACKAGE)
  _kernpack_require_compiler(compiler)
  _kernpack_find_toolkit()
  _kernpack_add_library(${name} ${arg_EXTERNAL} ${arg_LINK_LIBRARIES})
  _kernpack_folders(${name} root built)

  foreach(file IN LISTS arg_PACKAGE)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    _kernpack_ask(${name} import "${file}")
    include("${root}/answer.cmake")
    _kernpack_attach_package(${name} ${kernpack_package} "${file}")
    # The runtime looks for an external package by the package's name, whatever the file's was.
    add_custom_command(
      OUTPUT "${built}/${kernpack_package}.kernpack"
      COMMAND "${CMAKE_COMMAND}" -E copy "${file}" "${built}/${kernpack_package}.kernpack"
      DEPENDS "${file}"
      COMMENT "Importing ${kernpack_package}"
      VERBATIM)
  endforeach()
endfunction()
