# A user's project. On its own it builds pliant as a subproject; pliant's tests build it against their own copy.
cmake_minimum_required(VERSION 3.22)
project(embedding LANGUAGES CXX)

if(NOT TARGET pliant::pliant)
    add_subdirectory(../.. pliant EXCLUDE_FROM_ALL)
endif()
add_executable(drop_ball drop_ball.cpp)
target_link_libraries(drop_ball PRIVATE pliant::pliant)
