# Spreads requirements over a graph of targets, and finishes it after the kernels are declared.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX ${ALSO})
find_package(kernpack REQUIRED)

add_compile_definitions(FROM_DIRECTORY "$<$<COMPILE_LANGUAGE:CXX>:WRONG_LANGUAGE>")
add_compile_options(-Wall -Werror -Werror=return-type -pthread)
add_library(early INTERFACE)
add_subdirectory(sibling)
add_subdirectory(kernels)

add_library(deep INTERFACE)
add_library(own::deep ALIAS deep)
target_include_directories(deep INTERFACE
  "$<$<COMPILE_LANGUAGE:CUDA>:${CMAKE_CURRENT_SOURCE_DIR}/deep>" "$<INSTALL_INTERFACE:wrong>")
# With the CUDA language, CMake 3.25.1 refuses cuda_std_20. Device code inherits cxx_std_20.
target_compile_features(deep INTERFACE "$<IF:$<BOOL:${ALSO}>,cxx_std_20,cuda_std_20>")
target_compile_options(deep INTERFACE
  "$<$<COMPILE_LANG_AND_ID:CUDA,Clang,NVIDIA>:--expt-relaxed-constexpr;SHELL:-D FROM_OPTION=3>"
  "$<$<COMPILE_LANG_AND_ID:CUDA,Clang>:-DWRONG_COMPILER>"
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang>:-DWRONG_LANGUAGE>")
target_compile_definitions(deep INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CUDA>:TEXT=\"a, b\">"
  "$<$<NOT:$<COMPILE_LANGUAGE:CUDA>>:WRONG_LANGUAGE>"
  "$<$<AND:$<CUDA_COMPILER_ID:NVIDIA>,$<VERSION_GREATER:$<CUDA_COMPILER_VERSION>,12>>:RECENT>"
  "$<$<STREQUAL:$<COMPILE_LANGUAGE>,CUDA>:NAMED_LANGUAGE>"
  "$<$<CONFIG:Release>:WRONG_CONFIGURATION>")

add_library(unwanted INTERFACE)
target_compile_definitions(unwanted INTERFACE WRONG_LINK)
add_library(lender INTERFACE)
target_compile_definitions(lender INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:BORROWED>")
add_library(late INTERFACE)
target_compile_definitions(late INTERFACE "$<TARGET_PROPERTY:lender,INTERFACE_COMPILE_DEFINITIONS>")

target_link_libraries(early INTERFACE "$<BUILD_INTERFACE:own::deep>" "$<LINK_ONLY:unwanted>"
                      "$<$<CONFIG:Release>:unwanted>" -Wl,--as-needed m)
target_link_libraries(deep INTERFACE early)
target_compile_definitions(kernels PRIVATE FROM_TARGET)
