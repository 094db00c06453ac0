include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/kernpack-toolkit.cmake")

# add_cuda_jit_kernels(<name> MANIFESTS <file>... [ARCHITECTURES <arch>...] [FORMS <form>...]
#                      [LINK_LIBRARIES <target>...] [EXTERNAL])
#
# Makes the static library <name>, which holds each manifest's package and offers its header as
# <package/kernels.hpp>. There is one build step for each unit and architecture.
function(add_cuda_jit_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXTERNAL" "" "MANIFESTS;ARCHITECTURES;FORMS;LINK_LIBRARIES")
  _kernpack_find_toolkit()
  set(compiler "${KERNPACK_COMPILER}")
  set(root "${CMAKE_CURRENT_BINARY_DIR}/kernpack-build/${name}")
  set(built "${root}/$<CONFIG>")

  add_library(${name} STATIC)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(${name} PUBLIC kernpack::runtime ${arg_LINK_LIBRARIES})
  target_include_directories(${name} SYSTEM INTERFACE "$<BUILD_INTERFACE:${root}/include>"
                             "$<BUILD_INTERFACE:${KERNPACK_CUDA_INCLUDE_DIR}>")
  file(GENERATE OUTPUT "${built}/settings.txt" CONTENT "nvcc=${KERNPACK_NVCC}
python=${KERNPACK_PYTHON}
include=$<JOIN:$<TARGET_PROPERTY:${name},INCLUDE_DIRECTORIES>,\ninclude=>
define=$<JOIN:$<TARGET_PROPERTY:${name},COMPILE_DEFINITIONS>,\ndefine=>
")

  set(choices --nvcc "${KERNPACK_NVCC}")
  list(TRANSFORM arg_FORMS PREPEND "--forms=")
  list(TRANSFORM arg_ARCHITECTURES PREPEND "--arch=")
  foreach(manifest IN LISTS arg_MANIFESTS)
    cmake_path(ABSOLUTE_PATH manifest NORMALIZE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${manifest}" "${compiler}")
    execute_process(
      COMMAND "${compiler}" cmake-step plan "${manifest}" ${choices} ${arg_FORMS} ${arg_ARCHITECTURES}
              --folder "${root}" --include "${root}/include" --output "${root}/plan.cmake"
      COMMAND_ERROR_IS_FATAL ANY)
    include("${root}/plan.cmake")
    set(units "${root}/${kernpack_package}/units")
    set(folder "${built}/${kernpack_package}")
    set(results)
    foreach(step IN LISTS kernpack_steps)
      string(REGEX MATCH "^(.*)-(.*)$" ignored "${step}")
      add_custom_command(
        OUTPUT "${folder}/${step}.built"
        COMMAND "${compiler}" cmake-step unit "${manifest}" --unit "${units}/${CMAKE_MATCH_1}.unit"
                --arch ${CMAKE_MATCH_2} --settings "${built}/settings.txt"
                --output "${folder}/${step}.built" --depfile "${folder}/${step}.d"
        DEPENDS "${units}/${CMAKE_MATCH_1}.digest" "${built}/settings.txt" "${compiler}"
        DEPFILE "${folder}/${step}.d"
        COMMENT "Building unit ${CMAKE_MATCH_1} for sm_${CMAKE_MATCH_2}"
        VERBATIM)
      list(APPEND results "${folder}/${step}.built")
    endforeach()
    list(TRANSFORM kernpack_architectures PREPEND "--arch=")
    add_custom_command(
      OUTPUT "${folder}.kernpack" "${folder}.cpp"
      COMMAND "${compiler}" cmake-step pack "${manifest}" ${choices} ${arg_FORMS} ${kernpack_architectures}
              --folder "${folder}" --output "${folder}.kernpack" --source "${folder}.cpp"
      DEPENDS ${results} "${manifest}"
      COMMENT "Packing ${kernpack_package}"
      VERBATIM)
    target_sources(${name} PRIVATE "${folder}.cpp")
  endforeach()
endfunction()
