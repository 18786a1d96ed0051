cmake_minimum_required(VERSION 3.25)
project(EmbedC LANGUAGES C)

find_package(RefOps 0.2 REQUIRED)

add_executable(embed-c main.c)
target_link_libraries(embed-c PRIVATE RefOps::CAPI)
