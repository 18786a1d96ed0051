add_subdirectory(ref-opt)
