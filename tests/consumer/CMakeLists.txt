cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)

find_package(ftpl 0.1 REQUIRED)
add_executable(consumer main.cpp)
target_include_directories(consumer PRIVATE .)
target_link_libraries(consumer PRIVATE ftpl::ftpl)
