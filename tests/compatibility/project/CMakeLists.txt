# Uses each function, keyword, target and property of the first release.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
find_package(kernpack 0.1 REQUIRED)
enable_testing()

add_library(headers INTERFACE)
add_cuda_jit_kernels(kernels MANIFESTS demo.yaml ARCHITECTURES 80 FORMS lto
                     LINK_LIBRARIES headers EXTERNAL)
import_cuda_jit_kernels(old_kernels PACKAGE version1.kernpack LINK_LIBRARIES headers EXTERNAL)
verify_cuda_jit_packages(kernels ALL)

add_executable(app main.cpp)
target_link_libraries(app PRIVATE kernels old_kernels kernpack::runtime)
install(TARGETS app DESTINATION tools COMPONENT all)
install_cuda_jit_packages(kernels DESTINATION data BINARY_DESTINATIONS tools COMPONENT all)

get_target_property(names old_kernels KERNPACK_PACKAGES)
get_target_property(files old_kernels KERNPACK_PACKAGE_FILES)
add_custom_command(TARGET app POST_BUILD VERBATIM
  COMMAND kernpack::compiler strip "${files}" --arch 90 -o "${names}-90.kernpack"
  COMMAND "${CMAKE_COMMAND}" -E cat "$<TARGET_FILE:kernpack::c>" > c-library)
