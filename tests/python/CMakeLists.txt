# Tests of the Python package. Most run on the fake devices, which a library of the driver's name
# offers. Those in gpu/ need a GPU, and run in a process of their own. Those in tuning/ start the
# program, on either. triton/ holds kernels for the tests in fake/ and gpu/.
if(NOT TARGET kernpack_python)
  add_test(NAME python COMMAND python3)
  set_tests_properties(python PROPERTIES DISABLED ON)
  return()
endif()

add_library(fake_cuda SHARED fake_cuda.cpp simulated_device.cpp simulated_kernels.cpp
            ../runtime/fake_devices.cpp)
target_include_directories(fake_cuda PRIVATE ..)
target_compile_options(fake_cuda PRIVATE -O0)
set_source_files_properties(simulated_device.cpp simulated_kernels.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_link_libraries(fake_cuda PRIVATE kernpack_internals kernpack_runtime)
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
add_dependencies(fake_cuda call_kernels fixture_kernels tuning_fixture)

set(environment
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python/site" "CUDACXX=${KERNPACK_NVCC}"
    "KERNPACK_TEST_BUILD=${PROJECT_BINARY_DIR}" "KERNPACK_TEST_CMAKE=${CMAKE_COMMAND}")
function(add_pytest name)
  add_test(NAME python.${name} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
           COMMAND "${Python_EXECUTABLE}" -B -m pytest -q -rs -p no:cacheprovider ${ARGN})
  set_tests_properties(python.${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()
add_pytest(fake fake --ignore-glob=*_triton_*)
add_pytest(gpu gpu)
add_pytest(tuning tuning)
add_pytest(triton_builds fake/test_triton_builds.py)
add_pytest(triton_calls fake/test_triton_calls.py fake/test_triton_heuristics.py)
# `./dev test` installs the oldest Triton that is supported beside the newest.
list(APPEND environment "KERNPACK_TEST_TRITON=${PROJECT_SOURCE_DIR}/.deps/oldest-triton")
add_pytest(oldest_triton fake -k "triton_calls or triton_heuristics or compile_error or init_takes")
# pytest's status when every file is skipped.
set_tests_properties(python.gpu python.triton_builds python.triton_calls PROPERTIES
                     SKIP_RETURN_CODE 5)
set_tests_properties(python.oldest_triton PROPERTIES SKIP_RETURN_CODE 77)
