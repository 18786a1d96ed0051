#include "Reference/Upstream.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace refops;
using namespace refops::reference;

static FailureOr<Tensors> runSoftmax(linalg::SoftmaxOp op,
                                     const Tensors &operands) {
  const Tensor &input = *operands[0];
  if (!getElementTypeOrSelf(op.getInput()).isFloat())
    return op.emitOpError("needs floats");
  if (input.shape() != operands[1]->shape())
    return op.emitOpError("has an input of ")
           << toString(input.shape()) << " but an output of "
           << toString(operands[1]->shape());
  SharedTensor result = create(op->getResult(0), input.shape());
  if (!result)
    return failure();
  if (result->elementCount() == 0)
    return Tensors{result};

  Shape rows = input.shape();
  int64_t length = std::exchange(rows[op.getDimension()], 1);
  int64_t stride =
      ShapedType::getNumElements(Index(rows).drop_front(op.getDimension()));
  forEachIndex(rows, [&](Index index, int64_t) {
    int64_t first = positionOf(index, input.shape());
    double largest = -HUGE_VAL, sum = 0;
    auto power = [&](int64_t i) {
      return std::exp(input.get(first + i * stride) - largest);
    };
    for (int64_t i : llvm::seq(length))
      largest = std::max(largest, input.get(first + i * stride));
    for (int64_t i : llvm::seq(length))
      sum += power(i);
    for (int64_t i : llvm::seq(length))
      result->set(first + i * stride, power(i) / sum);
  });
  return Tensors{result};
}

/// Whether a compiler may reorder, fuse or approximate something in `op`.
static bool roundsFloats(Operation *op) {
  auto visit = [](Operation *inner) {
    bool rounds =
        isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
            linalg::SoftmaxOp>(inner) ||
        (isa_and_present<math::MathDialect>(inner->getDialect()) &&
         isa<FloatType>(getElementTypeOrSelf(inner->getResult(0))) &&
         !isa<math::AbsFOp, math::CopySignOp, math::CeilOp, math::FloorOp,
              math::RoundOp, math::RoundEvenOp, math::TruncOp>(inner));
    return rounds ? WalkResult::interrupt() : WalkResult::advance();
  };
  return op->walk(visit).wasInterrupted();
}

/// Roughly how many operand elements go into each of the result's.
static double termCount(Operation *op, const Tensors &inputs) {
  if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op))
    return static_cast<double>(inputs[0]->shape()[softmax.getDimension()]);
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured)
    return 1;
  SmallVector<unsigned> reductions;
  structured.getReductionDims(reductions);
  double terms = 1;
  // Upstream's own search passes over a map that has any computed index.
  for (unsigned loop : reductions) {
    for (auto [map, input] :
         llvm::zip(structured.getIndexingMapsArray(), inputs)) {
      if (std::optional<unsigned> axis =
              map.getResultPosition(getAffineDimExpr(loop, op->getContext()))) {
        terms *= static_cast<double>(input->shape()[*axis]);
        break;
      }
    }
  }
  return terms;
}

static LogicalResult disturb(ValueRange values, Tensors &tensors, double terms,
                             Noise &noise) {
  for (auto [value, tensor] : llvm::zip(values, tensors)) {
    auto type = dyn_cast<FloatType>(getElementTypeOrSelf(value));
    if (!type)
      continue;
    double epsilon = std::exp2(1.0 - type.getFPMantissaWidth());
    double error = std::sqrt(terms) * (0x1p-19 + epsilon);
    tensor = copyAs(value, *tensor, tensor->shape());
    if (!tensor)
      return failure();
    for (size_t i : llvm::seq(tensor->elementCount()))
      tensor->set(i, tensor->get(i) * (1 + noise.draw(error)));
  }
  return success();
}

FailureOr<Tensors> reference::runUpstream(Operation *op, Tensors inputs,
                                          RunNested runNested, Noise &noise) {
  bool isNoisy = noise.isOn() && roundsFloats(op);
  double terms = isNoisy ? termCount(op, inputs) : 0;
  if (isNoisy && failed(disturb(inputsOf(op), inputs, terms, noise)))
    return failure();
  auto softmax = dyn_cast<linalg::SoftmaxOp>(op);
  FailureOr<Tensors> results =
      softmax ? runSoftmax(softmax, inputs) : runLoops(op, inputs, runNested);
  if (isNoisy && succeeded(results) &&
      failed(disturb(op->getResults(), *results, terms, noise)))
    return failure();
  return results;
}
