#include "Transforms/KernelCalls.h"

#include "Dialect/Schedule.h"
#include "Transforms/Entry.h"
#include "Transforms/Kernels/Index.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::ref;

static Index stepsOfLoops(OpsBuilder &b, linalg::LinalgOp op) {
  Index steps = 1;
  for (const Range &loop : op.createLoopRanges(b, b.getLoc()))
    steps = steps * Index(b, loop.size);
  return steps;
}

void ref::emitCalls(OpsBuilder &b, func::FuncOp kernel, ValueRange operands,
                    linalg::LinalgOp op) {
  Schedule schedule = Schedule::of(op);
  int64_t threads = schedule.threads.value_or(1);
  if (threads == 1) {
    func::CallOp::create(b, kernel, operands);
    return;
  }
  Value zero = Index(0).build(b), one = Index(1).build(b);
  Value count = Index(threads).build(b);
  auto call = [&](Value part, Value parts) {
    Values all(operands);
    all.append({part, parts});
    func::CallOp::create(b, kernel, all);
  };
  auto callInParallel = [&] {
    scf::ParallelOp::create(
        b, zero, count, one,
        [&](OpBuilder &, Location, ValueRange part) { call(part[0], count); });
  };
  if (schedule.parallelWork.value_or(0) == 0)
    return callInParallel();
  Value steps = stepsOfLoops(b, op).build(b);
  Value isLarge = arith::CmpIOp::create(b, arith::CmpIPredicate::uge, steps,
                                        Index(*schedule.parallelWork).build(b));
  auto branch = scf::IfOp::create(b, isLarge, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  callInParallel();
  b.setInsertionPointToStart(branch.elseBlock());
  call(zero, one);
}

void ref::recordProfile(OpsBuilder &b, linalg::LinalgOp op, int64_t call,
                        func::FuncOp clock, Value start) {
  Value elapsed = arith::SubIOp::create(
      b, func::CallOp::create(b, clock).getResult(0), start);
  int64_t perStep =
      Schedule::of(op).dot
          ? 2
          : static_cast<int64_t>(op.getBlock()->getOperations().size()) - 1;
  Value operations = convertElements(
      b, (stepsOfLoops(b, op) * perStep).build(b), b.getI64Type());
  int64_t slot = kFirstProfileSlot + 2 * call;
  Value header = workspaceView(b, op->getParentOfType<func::FuncOp>(),
                               MemRefType::get(slot + 2, b.getI64Type()));
  for (Value amount : {elapsed, operations}) {
    Value index = Index(slot++).build(b);
    Value before = memref::LoadOp::create(b, header, index);
    memref::StoreOp::create(b, arith::AddIOp::create(b, before, amount), header,
                            index);
  }
}
