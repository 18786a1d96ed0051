// importModel in a build without FlatBuffers and protobuf.

#include "RefOps/Import/Import.h"

llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
mlir::ref::importModel(StringRef bytes, StringRef path, MLIRContext *context) {
  return llvm::createFileError(
      path, llvm::createStringError("this RefOps was built without importers "
                                    "(REFOPS_IMPORTERS is off)"));
}
