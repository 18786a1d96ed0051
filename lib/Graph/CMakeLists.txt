refops_stage(Graph
  SOURCES
    CheckFirst.cpp
    EvaluateConstants.cpp
    FoldViews.cpp
    MoveScales.cpp
    Normalize.cpp
    Product.cpp
    RecognizeProducts.cpp
    SettleSizes.cpp
    View.cpp
  USES RefOps::Support)

set(td lib/Graph/Product.td)
refops_tablegen(RefOpsGraph ${td} Dialect.h.inc -gen-dialect-decls -dialect=ref_graph)
refops_tablegen(RefOpsGraph ${td} Dialect.cpp.inc -gen-dialect-defs -dialect=ref_graph)
refops_tablegen(RefOpsGraph ${td} Product.h.inc -gen-op-decls)
refops_tablegen(RefOpsGraph ${td} Product.cpp.inc -gen-op-defs)
