add_executable(test-capi test-capi.c)
set_target_properties(test-capi PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(test-capi PRIVATE -Wall -Wextra -pedantic)
target_link_libraries(test-capi PRIVATE RefOps::CAPI)
