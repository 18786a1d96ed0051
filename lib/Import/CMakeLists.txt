refops_library(Import SOURCES Format.cpp NoImporters.cpp USES RefOps::Dialect)
