refops_library(Tensor NO_PCH SOURCES
  Compare.cpp
  Convert.cpp
  InputFiles.cpp
  Limits.cpp
  Npy.cpp
  Tensor.cpp
  TensorInfo.cpp
  Text.cpp
  USES RefOps::System)
