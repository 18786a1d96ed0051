refops_library(Support
  SOURCES Constants.cpp Generic.cpp Loops.cpp Product.cpp Retype.cpp
  USES RefOps::Dialect)
