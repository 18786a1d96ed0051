refops_library(Strategy
  SOURCES Target.cpp
  USES RefOps::Dialect)
