add_subdirectory(ref-opt)
add_subdirectory(Support)
add_subdirectory(ref-compile)
add_subdirectory(ref-runner)
