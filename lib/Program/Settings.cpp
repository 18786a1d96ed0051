#include "Program/Settings.h"

#include "Target/Target.h"

using namespace refops;
using llvm::Error;
using llvm::StringRef;
namespace ref = mlir::ref;

bool refops::asksForUselessBF16(const CompileOptions &options,
                                StringRef triple) {
  if (options.compute != Precision::BF16)
    return false;
  std::optional<ref::Target> target = llvm::expectedToOptional(
      ref::Target::get(triple, options.cpu, options.features));
  return target && llvm::none_of(target->dots, [](ref::Dot dot) {
           return infoOf(dot).numbers == ref::DotInfo::Floats &&
                  infoOf(dot).steps > 1;
         });
}

static unsigned bitsOf(Precision precision) {
  switch (precision) {
  case Precision::BF16:
    return 16;
  case Precision::Int8:
    return 8;
  case Precision::Int4:
    return 4;
  default:
    return 0;
  }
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
  if (options.compute == Precision::Fast ||
      options.compute == Precision::Direct)
    pipeline.largestPatch = options.compute == Precision::Fast ? 6 : 0;
  pipeline.weightBits = bitsOf(options.weights);
  pipeline.computeBits = asksForUselessBF16(options, pipeline.triple)
                             ? 0
                             : bitsOf(options.compute);
  return Error::success();
}
