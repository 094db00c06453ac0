# Makes the mistake that test.sh has written out.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
find_package(kernpack REQUIRED)

add_library(headers INTERFACE)
include(./mistake.cmake)
