refops_library(IR
  SOURCES
    Appends.cpp
    BlockFormat.cpp
    Blocks.cpp
    Entry.cpp
    HiddenScores.cpp
    KernelFunctions.cpp
    Loops.cpp
    Masks.cpp
    Membership.cpp
    MixedWeights.cpp
    Parts.cpp
    Product.cpp
    Scratch.cpp
    Strips.cpp
    Windows.cpp
  USES RefOps::Sizes)

set(td lib/IR/Product.td)
refops_tablegen(RefOpsIR ${td} Dialect.h.inc -gen-dialect-decls -dialect=ref_graph)
refops_tablegen(RefOpsIR ${td} Dialect.cpp.inc -gen-dialect-defs -dialect=ref_graph)
refops_tablegen(RefOpsIR ${td} Product.h.inc -gen-op-decls)
refops_tablegen(RefOpsIR ${td} Product.cpp.inc -gen-op-defs)
