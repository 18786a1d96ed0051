refops_library(Tensor NO_PCH SOURCES
  Limits.cpp
  Npy.cpp
  Tensor.cpp
  TensorInfo.cpp
  Text.cpp)
