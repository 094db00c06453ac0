# conda-forge's GCC with the sysroot of glibc 2.28, for the processor in KERNPACK_RELEASE_PROCESSOR.
# `build` puts it on the PATH.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR "$ENV{KERNPACK_RELEASE_PROCESSOR}")
set(CMAKE_C_COMPILER "${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu-gcc")
set(CMAKE_CXX_COMPILER "${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu-g++")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Such systems have the libstdc++ of GCC 8, so each binary holds a newer one, and shares none of it
# with the process. libgcc_s stays shared: a process must have one unwinder.
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT
      "-static-libstdc++ -Wl,--exclude-libs,ALL -Wl,-Bsymbolic -Wl,--gc-sections")
endforeach()
