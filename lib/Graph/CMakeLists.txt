refops_stage(Graph
  SOURCES
    BlockProducts.cpp
    CheckFirst.cpp
    ChooseLayouts.cpp
    EvaluateConstants.cpp
    FoldViews.cpp
    LowerPrecision.cpp
    MoveScales.cpp
    Normalize.cpp
    Product.cpp
    RecognizeProducts.cpp
    SettleSizes.cpp
    View.cpp
    Windows.cpp
  USES RefOps::Support RefOps::System)

set(td lib/Graph/Product.td)
refops_tablegen(RefOpsGraph ${td} Dialect.h.inc -gen-dialect-decls -dialect=ref_graph)
refops_tablegen(RefOpsGraph ${td} Dialect.cpp.inc -gen-dialect-defs -dialect=ref_graph)
refops_tablegen(RefOpsGraph ${td} Product.h.inc -gen-op-decls)
refops_tablegen(RefOpsGraph ${td} Product.cpp.inc -gen-op-defs)
