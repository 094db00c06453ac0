find_package(GTest REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
include(ExternalProject)
include(GoogleTest)

enable_language(C)

set(python "${PROJECT_SOURCE_DIR}/.deps/python/bin/python")
set(cudart "${KERNPACK_CUDA_LIBRARY_DIR}/libcudart_static.a" Threads::Threads ${CMAKE_DL_LIBS} rt)

# The headers of the core and of the runtime.
add_library(kernpack_internals INTERFACE)
target_include_directories(kernpack_internals INTERFACE "${PROJECT_SOURCE_DIR}/runtime/src")
target_link_libraries(kernpack_internals INTERFACE kernpack_core_headers)

# The time of these tests goes to the tools that they run, so optimising them only slows the build.
add_library(kernpack_test_settings INTERFACE)
target_compile_options(kernpack_test_settings INTERFACE -O0)
target_include_directories(kernpack_test_settings INTERFACE .)
target_link_libraries(kernpack_test_settings INTERFACE kernpack_internals GTest::gmock GTest::gtest_main)
target_compile_definitions(kernpack_test_settings INTERFACE
  KERNPACK_SOURCE="${PROJECT_SOURCE_DIR}"
  KERNPACK_NVCC="${KERNPACK_NVCC}"
  KERNPACK_CXX="${CMAKE_CXX_COMPILER}"
  KERNPACK_CUDA_INCLUDE="${KERNPACK_CUDA_INCLUDE_DIR}"
  KERNPACK_FIXTURE="${CMAKE_CURRENT_BINARY_DIR}/fixture/generated")

foreach(folder fixture runtime compiler gpu oracle ir cmake faults fuzz compatibility python bench)
  add_subdirectory(${folder})
endforeach()

# The examples are projects of their own, since planning needs the program at configure time.
set(examples saxpy search hopper custom_metric ops)
set(tools kernpack kernpack_c)
set(python_setting)
if(TARGET kernpack-ir AND EXISTS "${python}")
  list(APPEND examples polyglot triton)
  list(APPEND tools kernpack-ir)
  set(python_setting "-DKERNPACK_PYTHON=${python}")
endif()
ExternalProject_Add(kernpack_examples
  SOURCE_DIR "${PROJECT_SOURCE_DIR}/manifests"
  BINARY_DIR "${PROJECT_BINARY_DIR}/examples"
  CMAKE_ARGS "-Dkernpack_DIR=${PROJECT_BINARY_DIR}" "-DKERNPACK_NVCC=${KERNPACK_NVCC}"
             "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
             "-DCMAKE_CXX_FLAGS=-O1 -Wall -Wextra -Werror" ${python_setting}
  INSTALL_COMMAND ""
  BUILD_ALWAYS ON
  DEPENDS ${tools})
foreach(example IN LISTS examples)
  add_test(NAME example.${example} COMMAND "${PROJECT_BINARY_DIR}/examples/${example}/${example}")
  set_tests_properties(example.${example} PROPERTIES ENVIRONMENT KERNPACK_CACHE_SIZE=0)
endforeach()

foreach(name
    the_readme_gives_a_kernel
    the_tutorial_and_the_command_line_examples_run
    a_header_librarys_launcher_needs_no_nvcc
    the_runtimes_examples_compile
    the_examples_of_calls_run
    the_cmake_references_examples_build
    the_deployment_examples_run
    the_ir_and_python_examples_run
    the_triton_example_runs
    every_link_between_pages_leads_somewhere)
  add_test(NAME docs.${name}
    COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/docs_test.py" ${name} "${PROJECT_BINARY_DIR}"
            "${CMAKE_COMMAND}" "${CMAKE_CXX_COMPILER}" "${KERNPACK_NVCC}" "${KERNPACK_CUDA_INCLUDE_DIR}")
  set_tests_properties(docs.${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
