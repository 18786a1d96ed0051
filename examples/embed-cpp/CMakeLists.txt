cmake_minimum_required(VERSION 3.25)
project(EmbedCpp LANGUAGES CXX)

find_package(RefOps 0.2 REQUIRED)

add_executable(embed-cpp main.cpp)
target_link_libraries(embed-cpp PRIVATE RefOps::Session)
