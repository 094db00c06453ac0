# Full disks, signals and stale handles, injected into the real tools.
add_library(inject_faults MODULE inject.cpp)
target_link_libraries(inject_faults PRIVATE ${CMAKE_DL_LIBS})

foreach(name
    a_full_disk_at_any_step_is_named_and_keeps_the_package
    a_signal_at_any_step_leaves_nothing_behind
    a_build_from_ir_meets_the_same_faults
    cmake_recovers_from_a_full_disk_at_any_step
    cmake_recovers_from_a_kill_at_any_step
    a_stale_handle_in_the_cache_is_only_a_miss)
  add_test(NAME faults.${name}
    COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/faults_test.py" ${name} "$<TARGET_FILE:inject_faults>"
            "${PROJECT_BINARY_DIR}" "${CMAKE_COMMAND}" "${KERNPACK_NVCC}")
  set_tests_properties(faults.${name} PROPERTIES
    ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}" SKIP_RETURN_CODE 77)
endforeach()
