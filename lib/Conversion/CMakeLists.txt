refops_library(Conversion
  SOURCES Adjugate.cpp Arithmetic.cpp Bufferizable.cpp Quantization.cpp RefToLinalg.cpp WeightsInBlocks.cpp
  USES RefOps::IR)
refops_tablegen(RefOpsConversion include/RefOps/Conversion/Passes.td
  Passes.h.inc -gen-pass-decls -name=RefConversion)
