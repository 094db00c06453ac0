# Compares kernpack with plain nvcc on generated programs. Here a few of them are interpreted; on a
# GPU, compare.py takes the runner.
add_executable(oracle_runner runner.cpp)
target_compile_options(oracle_runner PRIVATE -O0)
target_link_libraries(oracle_runner PRIVATE kernpack_internals kernpack_runtime ${cudart})

foreach(first 0 12)
  add_test(NAME oracle.generated_programs_agree_with_nvcc_from_seed_${first}
    COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/compare.py" --kernpack "$<TARGET_FILE:kernpack>"
            --nvcc "${KERNPACK_NVCC}" --first ${first} --count 12 --jobs 1)
endforeach()

add_test(NAME oracle.flags_mean_what_they_mean_to_nvcc
  COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/flags.py" --kernpack "$<TARGET_FILE:kernpack>"
          --nvcc "${KERNPACK_NVCC}")
