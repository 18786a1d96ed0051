add_subdirectory(Dialect)
add_subdirectory(Tensor)
add_subdirectory(Strategy)
add_subdirectory(Pipelines)
