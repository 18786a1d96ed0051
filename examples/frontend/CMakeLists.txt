cmake_minimum_required(VERSION 3.25)
project(Frontend LANGUAGES CXX)

find_package(RefOps REQUIRED)

add_executable(frontend main.cpp)
target_link_libraries(frontend PRIVATE RefOps::Engine)
