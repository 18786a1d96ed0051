cmake_minimum_required(VERSION 3.25)
project(Generate LANGUAGES CXX)

find_package(RefOps 0.2 REQUIRED)

add_executable(generate main.cpp)
target_link_libraries(generate PRIVATE RefOps::Session)
