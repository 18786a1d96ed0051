#include "IR/Parts.h"

using namespace mlir;
using namespace mlir::ref;

constexpr llvm::StringLiteral kThreadsAttr = "ref.threads";

Index ref::stepsOfLoops(OpsBuilder &b, linalg::LinalgOp op) {
  Index steps = 1;
  for (const Range &loop : op.createLoopRanges(b, b.getLoc()))
    steps = steps * Index(b, loop.size);
  return steps;
}

void ref::forEachPart(OpsBuilder &b, int64_t threads, int64_t parallelWork,
                      linalg::LinalgOp op,
                      function_ref<void(const Share &)> body) {
  if (threads == 1)
    return body({});
  Value one = Index(1).build(b), count = Index(threads).build(b);
  if (parallelWork != 0) {
    Value steps = stepsOfLoops(b, op).build(b);
    Value isLarge = arith::CmpIOp::create(b, arith::CmpIPredicate::uge, steps,
                                          Index(parallelWork).build(b));
    count = arith::SelectOp::create(b, isLarge, count, one);
  }
  auto loop =
      scf::ParallelOp::create(b, Index(0).build(b), count, one,
                              [&](OpBuilder &, Location, ValueRange part) {
                                body({Index(b, part[0]), Index(b, count)});
                              });
  loop->setAttr(kThreadsAttr, b.getI64IntegerAttr(threads));
}

int64_t ref::mostPartsOf(scf::ParallelOp loop) {
  return loop->getAttrOfType<IntegerAttr>(kThreadsAttr).getInt();
}
