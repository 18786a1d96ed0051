// A ref op has no form on buffers. It bufferizes as its linalg does.

#include "Conversion/RefToLinalg.h"
#include "RefOps/Conversion/Passes.h"
#include "RefOps/Dialect/RefOps.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/Transforms.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::ref;

static LogicalResult bufferizeAsLinalg(Operation *op, RewriterBase &rewriter,
                                       BufferizationState &state) {
  auto isQuantized = [](Type type) {
    return isa<quant::QuantizedType>(getElementTypeOrSelf(type));
  };
  if (llvm::any_of(op->getOperandTypes(), isQuantized))
    return op->emitOpError("cannot be bufferized: no memref holds a quantized "
                           "type; run --convert-ref-to-linalg first");
  // The analysis has run already, so the new ops get one of their own.
  OpBuilder b(op);
  auto apart = scf::ExecuteRegionOp::create(b, op->getLoc(), TypeRange());
  Block *steps = b.createBlock(&apart.getRegion());
  Operation *copy = b.clone(*op);
  Operation *end = scf::YieldOp::create(b, op->getLoc());
  Value result = buildLinalgFor(copy, /*checkSizes=*/true);
  copy->erase();
  OneShotBufferizationOptions own;
  own.allowReturnAllocsFromLoops = true;
  OneShotAnalysisState analysis(apart, own);
  if (failed(analyzeOp(apart, analysis)) ||
      failed(insertTensorCopies(apart, analysis, state)))
    return failure();
  end->erase();
  if (OpBuilder::Listener *worklist = rewriter.getListener())
    steps->walk(
        [&](Operation *step) { worklist->notifyOperationInserted(step, {}); });
  op->getBlock()->getOperations().splice(op->getIterator(),
                                         steps->getOperations());
  apart.erase();
  rewriter.replaceOp(op, result);
  return success();
}

namespace {

template <typename Op>
struct AsLinalg : BufferizableOpInterface::ExternalModel<AsLinalg<Op>, Op> {
  bool bufferizesToAllocation(Operation *op, Value result) const {
    return true;
  }
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                              const AnalysisState &state) const {
    return true;
  }
  bool bufferizesToMemoryWrite(Operation *op, OpOperand &operand,
                               const AnalysisState &state) const {
    return false;
  }
  AliasingValueList getAliasingValues(Operation *op, OpOperand &operand,
                                      const AnalysisState &state) const {
    return {};
  }
  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    return bufferizeAsLinalg(op, rewriter, state);
  }
};

} // namespace

void ref::registerRefBufferization(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, RefDialect *own,
                            BufferizationDialect *upstream) {
    context->loadDialect<cf::ControlFlowDialect, linalg::LinalgDialect,
                         math::MathDialect, scf::SCFDialect>();
    BatchMatmulOp::attachInterface<AsLinalg<BatchMatmulOp>>(*context);
    FullyConnectedOp::attachInterface<AsLinalg<FullyConnectedOp>>(*context);
    LogicalBinaryOp::attachInterface<AsLinalg<LogicalBinaryOp>>(*context);
  });
}
