// A kernel has no way to return an error. Where upstream leaves the outcome
// undefined and it depends on values, it becomes one that ends no process.

#include "Graph/PreventTraps.h"

#include "Admit/Checker.h"
#include "Graph/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::ref {
#define GEN_PASS_DEF_PREVENTTRAPSPASS
#include "Graph/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// Divides by 1 in place of 0, and in place of a -1 that would overflow.
static void guardDivision(Operation *op, bool isSigned) {
  Value dividend = op->getOperand(0), divisor = op->getOperand(1);
  if (getConstantIntValue(divisor) > 0)
    return;
  OpsBuilder b(op->getLoc(), op);
  Type type = divisor.getType();
  auto equals = [&](Value value, int64_t number) {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, value,
                                 integerConstant(b, type, number));
  };
  Value traps = equals(divisor, 0);
  if (isSigned) {
    Value isLeast = equals(
        dividend,
        llvm::minIntN(type.isIndex() ? 64 : type.getIntOrFloatBitWidth()));
    traps = arith::OrIOp::create(
        b, traps, arith::AndIOp::create(b, isLeast, equals(divisor, -1)));
  }
  op->setOperand(1, arith::SelectOp::create(
                        b, traps, integerConstant(b, type, 1), divisor));
}

/// A loop's own index is checked once, ahead of the loops. Any other index that
/// is outside its axis reads the last element.
static void guardRead(tensor::ExtractOp read, linalg::LinalgOp op) {
  Checker checker(op.getContext());
  checker.focus(read, op);
  OpsBuilder &b = checker.b;
  Shape ranges =
      llvm::map_to_vector(op.createLoopRanges(b, b.getLoc()),
                          [](const Range &range) { return range.size; });
  Value isIdle = checker.isZero(checker.algebra().product(ranges));
  auto lastOf = [&](Size size) {
    Value count = checker.valueOf(size);
    return b.createOrFold<arith::SubIOp>(count,
                                         arith::ConstantIndexOp::create(b, 1));
  };
  for (auto [index, size] :
       llvm::zip(read.getIndicesMutable(), checker.shapeOf(read.getTensor()))) {
    if (auto loop = index.get().getDefiningOp<linalg::IndexOp>();
        loop && read->getParentOp() == op) {
      checker.requireIndex(lastOf(ranges[loop.getDim()]), size, isIdle);
      continue;
    }
    checker.requireIndex(b.getIndexAttr(0), size, isIdle);
    index.set(OpsBuilder(read.getLoc(), read)
                  .createOrFold<arith::MinUIOp>(index.get(), lastOf(size)));
  }
}

void ref::guardReads(Operation *loops) {
  loops->walk([&](tensor::ExtractOp read) {
    guardRead(read, cast<linalg::LinalgOp>(loops));
  });
}

static void guard(Operation *op) {
  if (isa<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp,
          arith::FloorDivSIOp>(op))
    guardDivision(op, /*isSigned=*/true);
  else if (isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(op))
    guardDivision(op, /*isSigned=*/false);
  else if (isa<linalg::LinalgOp>(op))
    guardReads(op);
}

namespace {

struct PreventTraps : ref::impl::PreventTrapsPassBase<PreventTraps> {
  void runOnOperation() final { getOperation().walk(guard); }
};

} // namespace
