# Registers each consumer project in cases/ as a test. Those in slow_cases/ are left to `matrix`.

file(GLOB cases CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/cases" cases/*)
set(environment "TEST_CMAKE=${CMAKE_COMMAND}" "CXX=${CMAKE_CXX_COMPILER}"
                "CUDACXX=${KERNPACK_NVCC}")
foreach(case IN LISTS cases)
  add_test(NAME cmake.${case} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run" "${PROJECT_BINARY_DIR}"
                                      "${CMAKE_CURRENT_SOURCE_DIR}/cases/${case}")
  set_tests_properties(cmake.${case} PROPERTIES LABELS cmake SKIP_RETURN_CODE 77
                       ENVIRONMENT "${environment}")
endforeach()
