#include "Program/Settings.h"

#include "Pipelines/Halves.h"

using namespace refops;
using llvm::Error;
using llvm::StringRef;
namespace ref = mlir::ref;

bool refops::asksForUselessBF16(const CompileOptions &options,
                                StringRef triple) {
  return options.compute == Precision::BF16 &&
         !ref::multipliesBF16(triple, options.cpu, options.features);
}

Error refops::setPrecision(ref::RefToLLVMOptions &pipeline,
                           const CompileOptions &options) {
  if (!llvm::is_contained(
          {Precision::AsGiven, Precision::Int8, Precision::Int4},
          options.weights) ||
      options.compute == Precision::Int4)
    return llvm::createStringError(
        "weights can be stored as int8 or int4, and "
        "products can compute in bf16 or int8, or be fast or direct");
  pipeline.weights = options.weights;
  pipeline.compute = options.compute;
  pipeline.stateType = options.stateType;
  return Error::success();
}
