cmake_minimum_required(VERSION 3.25)
project(AheadOfTime LANGUAGES C)

# Only for ref-compile: the program links nothing of RefOps.
find_package(RefOps REQUIRED)

set(network ${PROJECT_SOURCE_DIR}/../seven-segment.mlir)
add_custom_command(OUTPUT read_digits.o read_digits.h
  COMMAND RefOps::ref-compile ${network} --input-shape 2x7 --name read_digits
    -o read_digits.o --header read_digits.h
  DEPENDS ${network}
  VERBATIM)

add_executable(aot main.c read_digits.o read_digits.h)
target_include_directories(aot PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(aot PRIVATE m)
