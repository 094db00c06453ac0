# Registers `kernpack verify` with CTest.

# verify_cuda_jit_packages(<name> [ALL])
#
# Adds the test <name>.verify.<package> for each package of the library. It checks the checksums and
# links each unit, or with ALL each variant. It needs nvJitLink, and no GPU.
function(verify_cuda_jit_packages name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "ALL" "" "")
  _kernpack_check_arguments(verify_cuda_jit_packages KEYWORDS ALL)
  _kernpack_require_library(verify_cuda_jit_packages "${name}")
  _kernpack_require_compiler(compiler)
  set(extent "")
  if(arg_ALL)
    set(extent --all)
  endif()
  get_property(packages TARGET ${name} PROPERTY KERNPACK_PACKAGES)
  get_property(files TARGET ${name} PROPERTY KERNPACK_PACKAGE_FILES)
  foreach(package file IN ZIP_LISTS packages files)
    add_test(NAME ${name}.verify.${package} COMMAND "${compiler}" verify "${file}" ${extent})
    if(KERNPACK_NVCC)
      # The toolkit that built the package has a linker for it, and may be on no search path.
      _kernpack_toolkit_root(toolkit)
      set_property(TEST ${name}.verify.${package} PROPERTY ENVIRONMENT "CUDA_HOME=${toolkit}")
    endif()
  endforeach()
endfunction()
