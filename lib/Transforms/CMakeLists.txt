refops_library(Transforms
  SOURCES
    BindBuffers.cpp
    Bufferize.cpp
    Checks/Checker.cpp
    Checks/Operands.cpp
    CheckSizes.cpp
    Entry.cpp
    ExpandMath.cpp
    Fuse.cpp
    GenerateKernels.cpp
    KernelCalls.cpp
    Kernels/Buffer.cpp
    Kernels/Dot.cpp
    Kernels/Index.cpp
    Kernels/Kernel.cpp
    Kernels/LoopNest.cpp
    Kernels/Pack.cpp
    Kernels/PanelReader.cpp
    Kernels/ProductLoops.cpp
    Kernels/StackedTile.cpp
    Kernels/Tile.cpp
    Normalize.cpp
    OutlineKernels.cpp
    PackConstants.cpp
    PlanWorkspace.cpp
    PrepareProducts.cpp
    PreventTraps.cpp
    RefuseUnsupported.cpp
    ReportChecks.cpp
    SelectEntry.cpp
    ShareThreads.cpp
    SizeGuards.cpp
    TraceSizes.cpp
  USES RefOps::Support)
refops_tablegen(RefOpsTransforms lib/Transforms/Passes.td
  Passes.h.inc -gen-pass-decls -name=RefTransforms)
