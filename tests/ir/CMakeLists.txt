# Tests of kernpack-ir. They run the program, and link what it writes with nvJitLink.
if(NOT TARGET kernpack-ir)
  add_test(NAME ir.needs_llvm
    COMMAND "${CMAKE_COMMAND}" -E echo "skipped: kernpack-ir is not built")
  set_tests_properties(ir.needs_llvm PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

_kernpack_toolkit_root(toolkit)
find_library(KERNPACK_TEST_NVVM nvvm
  HINTS "${toolkit}/nvvm/lib64" "${KERNPACK_CUDA_LIBRARY_DIR}" REQUIRED)
find_library(KERNPACK_TEST_NVJITLINK nvJitLink HINTS "${KERNPACK_CUDA_LIBRARY_DIR}" REQUIRED)
find_file(KERNPACK_TEST_LIBDEVICE libdevice.10.bc HINTS "${toolkit}/nvvm/libdevice" REQUIRED)
# The corpus is written for clang 22, whose output an older LLVM cannot read.
get_directory_property(llvm_version DIRECTORY ../../compiler/ir DEFINITION LLVM_VERSION_MAJOR)
if(llvm_version GREATER_EQUAL 22)
  find_program(KERNPACK_TEST_CLANG clang-${llvm_version})
endif()
cmake_path(SET repository NORMALIZE "${CMAKE_CURRENT_SOURCE_DIR}/../..")
set(KERNPACK_TEST_PYTHON "${repository}.deps/python/bin/python" CACHE FILEPATH
  "A Python with numba-cuda, for the tests of Python sources")

# Each front end runs once, here, and not in every test that needs its output.
set(corpus "${CMAKE_CURRENT_BINARY_DIR}/corpus")
file(MAKE_DIRECTORY "${corpus}")
set(corpus_outputs)
macro(compile_corpus output source)
  add_custom_command(OUTPUT "${corpus}/${output}" DEPENDS corpus/${source}
    COMMAND ${ARGN} "${CMAKE_CURRENT_SOURCE_DIR}/corpus/${source}" -o "${corpus}/${output}"
    VERBATIM)
  list(APPEND corpus_outputs "${corpus}/${output}")
endmacro()

if(KERNPACK_TEST_CLANG)
  set(clang "${KERNPACK_TEST_CLANG}" -x cuda --cuda-device-only "--cuda-path=${toolkit}" -fgpu-rdc
    -isystem "${KERNPACK_CUDA_INCLUDE_DIR}/cccl" -Wno-unknown-cuda-version -emit-llvm)
  foreach(mode O0 O2 g)
    compile_corpus(general_${mode}.bc general.cu ${clang} -c --cuda-gpu-arch=sm_75 -${mode})
    compile_corpus(hopper_${mode}.ll hopper.cu ${clang} -S --cuda-gpu-arch=sm_90 -${mode})
  endforeach()
  foreach(side CALLER CALLEE)
    compile_corpus(${side}.ll slots.cu ${clang} -S --cuda-gpu-arch=sm_75 -O1 -D${side})
    compile_corpus(${side}.ptx slots.cu "${KERNPACK_NVCC}" -rdc=true -ptx -arch=sm_75 -D${side})
    compile_corpus(${side}.ltoir slots.cu
      "${KERNPACK_NVCC}" -rdc=true -ltoir -dlto -arch=sm_75 -D${side})
  endforeach()
  compile_corpus(general.ptx general.cu "${KERNPACK_NVCC}" -ptx -arch=sm_75)
  compile_corpus(hopper.ptx hopper.cu "${KERNPACK_NVCC}" -ptx -arch=sm_90)
endif()

add_executable(ir_tests
  corpus_test.cpp
  gpu_test.cpp
  interface_test.cpp
  lowering_test.cpp
  python_test.cpp
  toolchain.cpp
  ${corpus_outputs})
add_dependencies(ir_tests kernpack-ir)
target_include_directories(ir_tests SYSTEM PRIVATE "${KERNPACK_CUDA_INCLUDE_DIR}")
target_link_libraries(ir_tests PRIVATE GTest::gmock GTest::gtest_main fmt::fmt-header-only
  nlohmann_json::nlohmann_json "${KERNPACK_TEST_NVJITLINK}" ${CMAKE_DL_LIBS})
target_precompile_headers(ir_tests PRIVATE <fmt/format.h> <gmock/gmock.h>)
# The time goes to the programs that these tests run; optimising them would only slow the build.
target_compile_options(ir_tests PRIVATE -O0 -Wno-ignored-gch)
target_compile_definitions(ir_tests PRIVATE
  KERNPACK_IR="$<TARGET_FILE:kernpack-ir>"
  KERNPACK_NVCC="${KERNPACK_NVCC}"
  KERNPACK_NVVM="${KERNPACK_TEST_NVVM}"
  KERNPACK_LIBDEVICE="${KERNPACK_TEST_LIBDEVICE}"
  KERNPACK_PYTHON="${KERNPACK_TEST_PYTHON}"
  KERNPACK_CASES="${CMAKE_CURRENT_SOURCE_DIR}/cases"
  KERNPACK_CORPUS="${corpus}"
  KERNPACK_HAS_CLANG=$<BOOL:${KERNPACK_TEST_CLANG}>)
include(GoogleTest)
gtest_discover_tests(ir_tests TEST_PREFIX ir. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
