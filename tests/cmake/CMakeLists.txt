# Registers each consumer project in cases/ as a test. Those in slow_cases/ are left to `matrix`.

function(add_consumer_test name folder)
  add_test(NAME ${name}
           COMMAND "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/run" "${PROJECT_BINARY_DIR}" "${folder}")
  set(environment "TEST_CMAKE=${CMAKE_COMMAND}" "CXX=${CMAKE_CXX_COMPILER}"
                  "CUDACXX=${KERNPACK_NVCC}")
  set_tests_properties(${name} PROPERTIES LABELS cmake SKIP_RETURN_CODE 77
                       ENVIRONMENT "${environment}")
endfunction()

file(GLOB cases CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/cases" cases/*)
foreach(case IN LISTS cases)
  add_consumer_test(cmake.${case} "${CMAKE_CURRENT_SOURCE_DIR}/cases/${case}")
endforeach()
