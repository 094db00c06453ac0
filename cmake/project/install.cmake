# Installs kernpack, and lets find_package use both the install and the build tree.

include(CMakePackageConfigHelpers)
set(exported kernpack_runtime kernpack_c)
if(TARGET kernpack)
  list(APPEND exported kernpack)
endif()

# A project that was written against one release works with every later one.
write_basic_package_version_file(kernpack-config-version.cmake COMPATIBILITY AnyNewerVersion)
file(GLOB modules CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/cmake/kernpack-*.cmake")
if(PROJECT_IS_TOP_LEVEL)
  export(TARGETS ${exported} kernpack_core_headers NAMESPACE kernpack:: FILE kernpack-targets.cmake)
  foreach(module IN LISTS modules)
    configure_file("${module}" "${PROJECT_BINARY_DIR}" COPYONLY)
  endforeach()
endif()

set(config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/kernpack")
install(TARGETS ${exported} EXPORT kernpack)
install(DIRECTORY runtime/include/ TYPE INCLUDE)
install(EXPORT kernpack NAMESPACE kernpack:: FILE kernpack-targets.cmake
        DESTINATION "${config_dir}")
install(FILES ${modules} "${PROJECT_BINARY_DIR}/kernpack-config-version.cmake"
        DESTINATION "${config_dir}")

# Paths are relative to the file, so that the install may move.
set(pc_dir "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY "${pc_dir}"
           OUTPUT_VARIABLE pc_to_include)
foreach(file kernpack.pc kernpack-c.pc)
  configure_file(cmake/project/${file}.in ${file} @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${file}" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endforeach()
