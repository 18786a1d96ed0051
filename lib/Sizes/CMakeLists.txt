refops_library(Sizes
  SOURCES
    Sources.cpp
    TraceSizes.cpp
  USES RefOps::Support)
