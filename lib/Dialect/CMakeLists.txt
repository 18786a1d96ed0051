refops_library(Dialect SOURCES
  BatchMatmul.cpp
  ElementTypes.cpp
  FullyConnected.cpp
  LogicalBinary.cpp
  RefDialect.cpp
  Sizes.cpp
  USES RefOps::Target)

set(td include/RefOps/Dialect/RefOps.td)
refops_tablegen(RefOpsDialect ${td} RefDialect.h.inc -gen-dialect-decls -dialect=ref)
refops_tablegen(RefOpsDialect ${td} RefDialect.cpp.inc -gen-dialect-defs -dialect=ref)
refops_tablegen(RefOpsDialect ${td} RefEnums.h.inc -gen-enum-decls)
refops_tablegen(RefOpsDialect ${td} RefEnums.cpp.inc -gen-enum-defs)
refops_tablegen(RefOpsDialect ${td} RefAttributes.h.inc -gen-attrdef-decls -attrdefs-dialect=ref)
refops_tablegen(RefOpsDialect ${td} RefAttributes.cpp.inc -gen-attrdef-defs -attrdefs-dialect=ref)
refops_tablegen(RefOpsDialect ${td} RefOps.h.inc -gen-op-decls)
refops_tablegen(RefOpsDialect ${td} RefOps.cpp.inc -gen-op-defs)
