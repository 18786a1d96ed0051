refops_library(Loader
  SOURCES Loader.cpp
  USES RefOps::Engine RefOps::Import)
