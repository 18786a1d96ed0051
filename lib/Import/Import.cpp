#include "RefOps/Import/Import.h"

#include "Import/Builders/GraphBuilder.h"
#include "Import/Format.h"
#include "Import/Onnx/Model.h"
#include "Import/Refusal.h"
#include "Import/TFLite/Model.h"
#include "RefOps/Dialect/RefOps.h"
#include "Tensor/Text.h"

using namespace mlir;
using namespace mlir::ref::importer;

llvm::Expected<OwningOpRef<ModuleOp>>
ref::importModel(StringRef bytes, StringRef path, MLIRContext *context) {
  context->loadDialect<RefDialect, cf::ControlFlowDialect, func::FuncDialect,
                       linalg::LinalgDialect, math::MathDialect>();
  OwningOpRef<ModuleOp> module =
      ModuleOp::create(NameLoc::get(StringAttr::get(context, path)));
  try {
    require(!bytes.empty(), "the file is empty");
    require(!bytes.starts_with("version https://git-lfs"),
            "this is a Git LFS pointer, not the model; run `git lfs pull`");
    if (formatOf(bytes, path) == Format::Onnx)
      importOnnx(bytes, path, *module);
    else
      importTFLite(bytes, *module);
    std::string fault = faultOf(*module);
    require(fault.empty(), "the imported program is not valid: {0}", fault);
  } catch (const Refusal &refusal) {
    return llvm::createFileError(refops::printable(path),
                                 llvm::createStringError(refusal.reason));
  }
  return module;
}
