#include "IR/MixedWeights.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::ref;

std::optional<MixedWeights> MixedWeights::of(Operation *op) {
  auto fields = op->getAttrOfType<DictionaryAttr>(kMixedAttr);
  if (!fields)
    return std::nullopt;
  auto list = [&](StringRef key) {
    return llvm::to_vector(fields.getAs<DenseI64ArrayAttr>(key).asArrayRef());
  };
  return MixedWeights{
      fields.getAs<TypedAttr>("taps"),
      fields.getAs<BoolAttr>("signed").getValue(),
      list("zeros"),
      list("places"),
      list("steps")[0],
      list("steps")[1],
      llvm::to_vector(fields.getAs<DenseF32ArrayAttr>("shares").asArrayRef())};
}

void MixedWeights::writeTo(Operation *op) const {
  Builder b(op);
  op->setAttr(kMixedAttr,
              b.getDictionaryAttr(
                  {{"taps", taps},
                   {"signed", b.getBoolAttr(isSigned)},
                   {"zeros", b.getDenseI64ArrayAttr(zeros)},
                   {"places", b.getDenseI64ArrayAttr(places)},
                   {"steps", b.getDenseI64ArrayAttr({columnStep, depthStep})},
                   {"shares", b.getDenseF32ArrayAttr(shares)}}));
}
