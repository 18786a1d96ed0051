refops_stage(Winograd
  SOURCES
    Choice.cpp
    Form.cpp
    Layer.cpp
    Rewrite.cpp
  USES RefOps::Graph RefOps::Strategy)
