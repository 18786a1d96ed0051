refops_library(Reference
  SOURCES
    Adjugate.cpp
    Evaluator.cpp
    Product.cpp
    Quantization.cpp
    RefOps.cpp
    TensorOps.cpp
    Tolerance.cpp
    Upstream.cpp
    Values.cpp
  USES RefOps::Dialect RefOps::Tensor)
