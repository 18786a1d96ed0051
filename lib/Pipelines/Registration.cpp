// The dialects and interfaces that the pipeline relies on.

#include "IR/Product.h"
#include "RefOps/Conversion/Passes.h"
#include "RefOps/Dialect/RefOps.h"
#include "RefOps/Pipelines/Pipelines.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/OpenMP/OpenMPToLLVMIRTranslation.h"

void mlir::ref::registerRefDialects(DialectRegistry &registry) {
  // Registering is cheap, as a dialect loads on first use, and it lets an op of
  // any upstream dialect be parsed and then refused by name.
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerOpenMPDialectTranslation(registry);
  registerRefBufferization(registry);
  registry.insert<GraphDialect, RefDialect>();
}
