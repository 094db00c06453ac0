# Uses the installed libraries, and never names kernpack.
cmake_minimum_required(VERSION 3.25)
project(downstream LANGUAGES CXX)
find_package(own REQUIRED)

add_executable(app main.cpp)
target_link_libraries(app PRIVATE own::static own::shared ${CMAKE_DL_LIBS})
target_compile_definitions(app PRIVATE "MODULE=\"$<TARGET_FILE:own::module>\"")
