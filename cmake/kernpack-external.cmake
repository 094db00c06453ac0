# Puts EXTERNAL packages where binaries find them, in the build tree and in an install. A binary
# holds only paths relative to itself.

# install_cuda_jit_packages(<name> [DESTINATION <dir>] [BINARY_DESTINATIONS <dir>...]
#                           [COMPONENT <component>])
#
# Installs the packages of an EXTERNAL library, and tells the library how to reach DESTINATION from
# each folder that its binaries are installed to. For an embedding library it does nothing.
function(install_cuda_jit_packages name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "DESTINATION;COMPONENT" "BINARY_DESTINATIONS")
  _kernpack_check_arguments(install_cuda_jit_packages
    KEYWORDS DESTINATION BINARY_DESTINATIONS COMPONENT FOLDERS BINARY_DESTINATIONS)
  _kernpack_require_library(install_cuda_jit_packages "${name}")
  get_property(external TARGET ${name} PROPERTY _KERNPACK_EXTERNAL)
  if(NOT external)
    return()
  endif()

  # The defaults are those of install(), with or without GNUInstallDirs.
  set(kinds BINDIR LIBDIR DATADIR)
  set(fallbacks bin lib share)
  foreach(kind fallback IN ZIP_LISTS kinds fallbacks)
    if(NOT CMAKE_INSTALL_${kind})
      set(CMAKE_INSTALL_${kind} ${fallback})
    endif()
  endforeach()
  if(NOT DEFINED arg_DESTINATION)
    set(arg_DESTINATION "${CMAKE_INSTALL_DATADIR}/${PROJECT_NAME}")
  endif()
  if(NOT DEFINED arg_BINARY_DESTINATIONS)
    set(arg_BINARY_DESTINATIONS "${CMAKE_INSTALL_BINDIR}" "${CMAKE_INSTALL_LIBDIR}")
  endif()
  set(component "")
  if(DEFINED arg_COMPONENT)
    set(component COMPONENT "${arg_COMPONENT}")
  endif()
  get_property(files TARGET ${name} PROPERTY KERNPACK_PACKAGE_FILES)
  install(FILES ${files} DESTINATION "${arg_DESTINATION}" ${component})

  set(prefix "${CMAKE_INSTALL_PREFIX}")
  cmake_path(ABSOLUTE_PATH arg_DESTINATION BASE_DIRECTORY "${prefix}" NORMALIZE)
  get_property(flags TARGET ${name} PROPERTY _KERNPACK_SEARCH_FLAGS)
  foreach(folder IN LISTS arg_BINARY_DESTINATIONS)
    cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${prefix}" NORMALIZE)
    cmake_path(RELATIVE_PATH arg_DESTINATION BASE_DIRECTORY "${folder}" OUTPUT_VARIABLE way)
    list(APPEND flags "--search=${way}")
  endforeach()
  list(REMOVE_DUPLICATES flags)
  list(REMOVE_ITEM flags "--search=.")
  set_property(TARGET ${name} PROPERTY _KERNPACK_SEARCH_FLAGS "${flags}")
endfunction()

# Binaries share folders, so a file's name must stand for one package in the whole project.
function(_kernpack_claim_file_name name package)
  get_property(rival GLOBAL PROPERTY _KERNPACK_EXTERNAL_${package})
  if(rival)
    message(FATAL_ERROR "${rival} and ${name} are both EXTERNAL, and both would write "
                        "${package}.kernpack. Rename one package.")
  endif()
  set_property(GLOBAL PROPERTY _KERNPACK_EXTERNAL_${package} ${name})
endfunction()

# Adds the step that links the packages into the folder of each binary that uses them.
function(_kernpack_add_placing_step name)
  _kernpack_folders(${name} root built)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kernpack-place.cmake")
  add_custom_command(
    OUTPUT "${built}/placed.stamp"
    COMMAND "${CMAKE_COMMAND}" "-Dfolder=${built}" -P "${script}"
    DEPENDS "${built}/places.txt" "${script}"
    COMMENT "Placing the packages of ${name} beside their binaries"
    VERBATIM)
  target_sources(${name} PRIVATE "${built}/placed.stamp")
  _kernpack_defer("${CMAKE_BINARY_DIR}" _kernpack_write_places ${name})
endfunction()

# Runs at the end of the project, when every binary is known.
function(_kernpack_write_places name)
  _kernpack_folders(${name} root built)
  _kernpack_binaries_linking(binaries ${name})
  get_property(packages TARGET ${name} PROPERTY KERNPACK_PACKAGES)
  set(links "")
  foreach(binary IN LISTS binaries)
    foreach(package IN LISTS packages)
      list(APPEND links "$<TARGET_FILE_DIR:${binary}>/${package}.kernpack")
    endforeach()
  endforeach()
  file(GENERATE OUTPUT "${built}/places.txt" CONTENT "$<REMOVE_DUPLICATES:$<1:${links}>>")
endfunction()
