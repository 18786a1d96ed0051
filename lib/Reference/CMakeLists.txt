refops_library(Reference
  SOURCES
    Adjugate.cpp
    Evaluator.cpp
    Loops.cpp
    Product.cpp
    Quantization.cpp
    RefOps.cpp
    Scalars.cpp
    TensorOps.cpp
    Tolerance.cpp
    Upstream.cpp
    Values.cpp
  USES RefOps::Dialect RefOps::Tensor)
