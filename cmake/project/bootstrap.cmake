# Builds the kernpack program while an enclosing project configures, since plans are needed then.

# Sets KERNPACK_COMPILER. The program has a build tree of its own, so the enclosing project's flags
# never reach it, and later configurations find it up to date.
function(_kernpack_bootstrap)
  if(CMAKE_CROSSCOMPILING)
    message(FATAL_ERROR "A cross build cannot run the kernpack that it would build. Name one for "
                        "this machine in KERNPACK_COMPILER.")
  endif()
  set(tree "${PROJECT_BINARY_DIR}/bootstrap")
  set(program "${tree}/bin/kernpack")
  if(NOT EXISTS "${program}")
    message(STATUS "kernpack: building its compiler, once. KERNPACK_COMPILER names a ready one.")
  endif()

  # An update of kernpack must reach the program as it reaches the runtime.
  file(GLOB_RECURSE sources "${PROJECT_SOURCE_DIR}/compiler/*" "${PROJECT_SOURCE_DIR}/runtime/*")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})

  set(seed "")
  foreach(variable CMAKE_CXX_COMPILER CMAKE_CXX_COMPILER_LAUNCHER CMAKE_MAKE_PROGRAM
          CMAKE_PREFIX_PATH KERNPACK_NVCC KERNPACK_CUDA_INCLUDE_DIR KERNPACK_FLATC
          KERNPACK_FLATBUFFERS_INCLUDE_DIR KERNPACK_XXHASH_INCLUDE_DIR KERNPACK_ZSTD_INCLUDE_DIR
          KERNPACK_ZSTD_LIBRARY KERNPACK_WITH_LLVM)
    string(APPEND seed "set(${variable} [==[${${variable}}]==] CACHE STRING \"\" FORCE)\n")
  endforeach()
  string(SHA256 request "${seed}${KERNPACK_BOOTSTRAP_ARGS}")
  if(NOT request STREQUAL _KERNPACK_BOOTSTRAPPED OR NOT EXISTS "${program}")
    file(WRITE "${tree}/seed.cmake" "${seed}")
    string(REPLACE " Multi-Config" "" generator "${CMAKE_GENERATOR}")
    _kernpack_bootstrap_run(-S "${PROJECT_SOURCE_DIR}" -B "${tree}" -G "${generator}"
      -C "${tree}/seed.cmake" -DCMAKE_BUILD_TYPE=Release ${KERNPACK_BOOTSTRAP_ARGS})
  endif()

  set(jobs "$ENV{CMAKE_BUILD_PARALLEL_LEVEL}")
  if(NOT jobs)
    cmake_host_system_information(RESULT jobs QUERY NUMBER_OF_LOGICAL_CORES)
  endif()
  _kernpack_bootstrap_run(--build "${tree}" --parallel ${jobs})
  set(KERNPACK_COMPILER "${program}" PARENT_SCOPE)
  set(_KERNPACK_BOOTSTRAPPED "${request}" CACHE INTERNAL "")
endfunction()

# Runs CMake, and shows its output only if it fails.
function(_kernpack_bootstrap_run)
  execute_process(COMMAND "${CMAKE_COMMAND}" ${ARGN}
                  RESULT_VARIABLE status OUTPUT_VARIABLE log ERROR_VARIABLE log)
  if(NOT status EQUAL 0)
    message(NOTICE "${log}")
    message(FATAL_ERROR "kernpack's compiler could not be built, for the reason above. "
                        "KERNPACK_COMPILER names a ready one.")
  endif()
endfunction()
