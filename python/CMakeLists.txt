# The Python package. In a wheel it is also the prefix of the rest of kernpack.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
# Before Python 3.12 nanobind has no stable ABI, and builds for the one version.
nanobind_add_module(kernpack_python STABLE_ABI NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS
                    NB_DOMAIN kernpack ${sources})
target_include_directories(kernpack_python PRIVATE "${PROJECT_SOURCE_DIR}/runtime/src")
target_link_libraries(kernpack_python PRIVATE kernpack_core_headers kernpack_runtime)
target_compile_options(kernpack_python PRIVATE $<$<CONFIG:Release>:-O2>)
# As one file, the steps of a call are inlined into each other.
set_target_properties(kernpack_python PROPERTIES OUTPUT_NAME _native UNITY_BUILD ON
                      UNITY_BUILD_BATCH_SIZE 0)

if(SKBUILD)
  install(TARGETS kernpack_python LIBRARY DESTINATION . COMPONENT python)
  install(FILES kernpack-config.cmake "${PROJECT_BINARY_DIR}/kernpack-config-version.cmake"
          DESTINATION "${SKBUILD_DATA_DIR}/share/cmake/kernpack" COMPONENT python)
  return()
endif()

# The same layout in the build tree, for PYTHONPATH.
set(package "${CMAKE_CURRENT_BINARY_DIR}/site/kernpack")
set_target_properties(kernpack_python PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}")
file(MAKE_DIRECTORY "${package}")
file(GLOB modules CONFIGURE_DEPENDS kernpack/*.py kernpack/*.pyi kernpack/py.typed)
foreach(module IN LISTS modules ITEMS "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK "${module}" "${package}/${name}" SYMBOLIC)
endforeach()
