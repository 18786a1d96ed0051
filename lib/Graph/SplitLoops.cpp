#include "Graph/SplitLoops.h"

#include "Support/Generic.h"
#include "Target/Schedule.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ref;

/// The largest number that divides a loop within a sum, and that loop.
static std::pair<int64_t, unsigned> largestDivision(linalg::GenericOp op) {
  SmallVector<int64_t> ranges = op.getStaticLoopRanges();
  std::pair<int64_t, unsigned> largest;
  auto visit = [&](AffineExpr part) {
    if (part.getKind() != AffineExprKind::FloorDiv &&
        part.getKind() != AffineExprKind::Mod)
      return;
    auto division = cast<AffineBinaryOpExpr>(part);
    auto loop = dyn_cast<AffineDimExpr>(division.getLHS());
    auto divisor = dyn_cast<AffineConstantExpr>(division.getRHS());
    if (loop && divisor && ranges[loop.getPosition()] > 0 &&
        ranges[loop.getPosition()] % divisor.getValue() == 0)
      largest = std::max(largest, {divisor.getValue(), loop.getPosition()});
  };
  for (AffineMap map : op.getIndexingMapsArray())
    for (AffineExpr index : map.getResults())
      if (index.getKind() == AffineExprKind::Add)
        index.walk(visit);
  return largest;
}

LogicalResult ref::splitDividedLoop(linalg::GenericOp op,
                                    PatternRewriter &rewriter) {
  auto [width, loop] = largestDivision(op);
  if (width == 0 || op->hasAttr(kScheduleAttr) || op.hasIndexSemantics())
    return rewriter.notifyMatchFailure(op, "divides no loop within a window");
  OpsBuilder b(op.getLoc(), rewriter);
  unsigned count = op.getNumLoops();
  AffineExpr outer = b.getAffineDimExpr(loop),
             inner = b.getAffineDimExpr(loop + 1);
  DenseMap<AffineExpr, AffineExpr> split{{outer, outer * width + inner},
                                         {outer.floorDiv(width), outer},
                                         {outer % width, inner}};
  for (unsigned later : llvm::seq(loop + 1, count))
    split[b.getAffineDimExpr(later)] = b.getAffineDimExpr(later + 1);

  SmallVector<Value> operands;
  SmallVector<AffineMap> maps;
  for (OpOperand &use : op->getOpOperands()) {
    Value &operand = operands.emplace_back(use.get());
    SmallVector<AffineExpr> indices;
    SmallVector<OpFoldResult> shape;
    for (auto [axis, index] :
         llvm::enumerate(op.getMatchingIndexingMap(&use).getResults())) {
      if (index == outer) {
        indices.append({outer, inner});
        shape.append({b.getIndexAttr(op.getStaticLoopRanges()[loop] / width),
                      b.getIndexAttr(width)});
      } else {
        indices.push_back(index.replace(split));
        shape.push_back(tensor::getMixedSize(b, b.getLoc(), operand,
                                             static_cast<int64_t>(axis)));
      }
    }
    if (static_cast<int64_t>(shape.size()) != op.getRank(&use))
      operand = reshape(b, operand, shape);
    maps.push_back(AffineMap::get(count + 1, 0, indices, b.getContext()));
  }
  SmallVector<utils::IteratorType> kinds = op.getIteratorTypesArray();
  kinds.insert(kinds.begin() + loop, utils::IteratorType(kinds[loop]));
  ValueRange outputs = ValueRange(operands).drop_front(op.getNumDpsInputs());
  auto twin = linalg::GenericOp::create(
      b, outputs.getTypes(), ValueRange(operands).drop_back(outputs.size()),
      outputs, maps, kinds);
  rewriter.inlineRegionBefore(op.getRegion(), twin.getRegion(),
                              twin.getRegion().end());
  SmallVector<Value> results;
  for (auto [result, start] : llvm::zip(twin.getResults(), op.getOutputs()))
    results.push_back(b.createOrFold<tensor::CastOp>(
        start.getType(),
        reshape(b, result, tensor::getMixedSizes(b, b.getLoc(), start))));
  rewriter.replaceOp(op, results);
  return success();
}
