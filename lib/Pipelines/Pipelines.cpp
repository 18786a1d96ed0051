// The order of the passes.

#include "RefOps/Pipelines/Pipelines.h"

#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

void ref::buildRefToLLVMPipeline(OpPassManager &pm,
                                 const RefToLLVMOptions &options) {
  pm.addPass(createCanonicalizerPass());
}

void ref::registerRefPasses() {
  PassPipelineRegistration<RefToLLVMOptions>(
      "ref-to-llvm", "Lower ref programs to the LLVM dialect",
      buildRefToLLVMPipeline);
}
