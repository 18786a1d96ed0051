refops_library(IR
  SOURCES
    Blocks.cpp
    Entry.cpp
    KernelFunctions.cpp
    Loops.cpp
    Membership.cpp
    MixedWeights.cpp
    Parts.cpp
    Product.cpp
    Scratch.cpp
    Windows.cpp
  USES RefOps::Sizes)

set(td lib/IR/Product.td)
refops_tablegen(RefOpsIR ${td} Dialect.h.inc -gen-dialect-decls -dialect=ref_graph)
refops_tablegen(RefOpsIR ${td} Dialect.cpp.inc -gen-dialect-defs -dialect=ref_graph)
refops_tablegen(RefOpsIR ${td} Product.h.inc -gen-op-decls)
refops_tablegen(RefOpsIR ${td} Product.cpp.inc -gen-op-defs)
