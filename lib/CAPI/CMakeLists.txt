# Shared, so that a C compiler, or another language, links it with one flag and
# needs to know nothing of C++ or LLVM.
refops_library(CAPI SHARED NO_PCH
  SOURCES Dialect.cpp RefOps.cpp
  USES RefOps::Session)
