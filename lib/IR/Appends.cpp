#include "IR/Appends.h"

#include "Sizes/SizeAnalysis.h"

using namespace mlir;
using namespace mlir::ref;

Value ref::behindCasts(Value tensor) {
  while (auto cast = tensor.getDefiningOp<tensor::CastOp>())
    tensor = cast.getSource();
  return tensor;
}

bool ref::isSizeOf(OpFoldResult size, Value tensor, int64_t axis) {
  if (!size)
    return false;
  if (OpFoldResult known = knownSize(tensor, axis);
      known && isEqualConstantIntOrValue(size, known))
    return true;
  auto value = dyn_cast<Value>(size);
  auto dim = value ? value.getDefiningOp<tensor::DimOp>() : nullptr;
  return dim && dim.getSource() == tensor && dim.getConstantIndex() == axis;
}

std::optional<Append> ref::findAppend(Value argument, Value result) {
  auto second = behindCasts(result).getDefiningOp<tensor::InsertSliceOp>();
  auto first =
      second
          ? behindCasts(second.getDest()).getDefiningOp<tensor::InsertSliceOp>()
          : nullptr;
  if (!first || behindCasts(first.getSource()) != argument ||
      !behindCasts(first.getDest()).getDefiningOp<tensor::EmptyOp>() ||
      second->getBlock() != argument.getParentBlock() ||
      !first.hasZeroOffset() || !first.hasUnitStride() ||
      !second.hasUnitStride() ||
      second.getSourceType().getRank() != second.getType().getRank())
    return std::nullopt;
  SmallVector<OpFoldResult> offsets = second.getMixedOffsets();
  auto *start = llvm::find_if_not(offsets, isZeroInteger);
  if (int64_t axis = start - offsets.begin();
      start != offsets.end() &&
      std::all_of(start + 1, offsets.end(), isZeroInteger) &&
      isSizeOf(*start, argument, axis))
    return Append{first, second, axis};
  return std::nullopt;
}
