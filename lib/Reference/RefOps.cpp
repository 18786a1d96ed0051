#include "Reference/RefOps.h"

#include "Reference/Product.h"
#include "Reference/Quantization.h"

using namespace mlir;
using namespace refops;
using namespace refops::reference;

static std::optional<Shape> broadcast(Operation *op, StringRef what, Shape lhs,
                                      Shape rhs) {
  size_t rank = std::max(lhs.size(), rhs.size());
  lhs.insert(lhs.begin(), rank - lhs.size(), 1);
  rhs.insert(rhs.begin(), rank - rhs.size(), 1);
  for (auto [left, right] : llvm::zip(lhs, rhs)) {
    if (left != right && left != 1 && right != 1) {
      op->emitOpError() << what << " " << left << " of lhs and " << right
                        << " of rhs do not broadcast";
      return std::nullopt;
    }
    left = left == 1 ? right : left;
  }
  return lhs;
}

namespace {

/// The matrices of a batch_matmul's operand or result.
struct Stack {
  /// The tensor's shape, with 1 for both matrix axes.
  Shape batch;
  Matrix first;

  Stack(Value value, Tensor &tensor, bool channelsLast)
      : batch(tensor.shape()) {
    auto rows = batch.end() - (channelsLast ? 3 : 2);
    int64_t channels = channelsLast ? batch.back() : 1;
    first = {value, &tensor, rows[0], rows[1], rows[1] * channels, channels};
    rows[0] = rows[1] = 1;
  }

  /// `index` is that of the matrix's first element in the result.
  Matrix at(Index index) const {
    Matrix matrix = first;
    matrix.offset = positionOf(index, first.tensor->shape());
    return matrix;
  }
};

} // namespace

SharedTensor reference::run(ref::BatchMatmulOp op, const Tensors &operands,
                            Noise &noise) {
  Stack lhs(op.getLhs(), *operands[0], op.getChannelsLast());
  SharedTensor weights = withoutBlocks(op.getRhs(), operands[1]);
  if (!weights)
    return nullptr;
  Stack rhs(op.getRhs(), *weights, op.getChannelsLast());
  Matrix &a = lhs.first, &b = rhs.first;
  a.adjugate = op.getAdjugateLhs();
  b.adjugate = op.getAdjugateRhs();
  if (op.getTransposeLhs())
    a.transpose();
  if (op.getTransposeRhs())
    b.transpose();

  for (const Matrix &matrix : {a, b})
    if (matrix.adjugate && matrix.rows != matrix.columns)
      return refuse(op, "needs a square matrix for an adjugate, not {0}x{1}",
                    matrix.rows, matrix.columns);
  if (a.columns != b.rows)
    return refuse(op, "lhs has K = {0} but rhs has K = {1}", a.columns, b.rows);
  std::optional<Shape> shape =
      broadcast(op, "batch sizes", lhs.batch, rhs.batch);
  if (!shape || failed(checkScaleCount(op, op.getRhs(), operands[1]->shape())))
    return nullptr;
  auto rows = shape->end() - (op.getChannelsLast() ? 3 : 2);
  rows[0] = a.rows;
  rows[1] = b.columns;

  SharedTensor result = create(op, *shape);
  if (!result || result->elementCount() == 0)
    return result;
  Stack results(op, *result, op.getChannelsLast());
  bool ok = true;
  forEachIndex(results.batch, [&](Index index, int64_t) {
    ok = ok &&
         succeeded(multiply(
             {lhs.at(index), rhs.at(index), results.at(index), {}}, noise));
  });
  return ok ? result : nullptr;
}

static Matrix rowMajor(Value value, Tensor &tensor, int64_t rows,
                       int64_t columns) {
  return {value, &tensor, rows, columns, columns, 1};
}

SharedTensor reference::run(ref::FullyConnectedOp op, const Tensors &operands,
                            Noise &noise) {
  SharedTensor real = withoutBlocks(op.getWeights(), operands[1]);
  if (!real)
    return nullptr;
  Tensor &input = *operands[0], &weights = *real;
  Product product;
  product.activation = op.getActivation();
  product.rhs = rowMajor(op.getWeights(), weights, weights.shape()[0],
                         weights.shape()[1]);
  if (op.getTransposeWeights())
    product.rhs.transpose();
  int64_t k = product.rhs.rows, n = product.rhs.columns;
  if (failed(checkScaleCount(op, op.getWeights(), weights.shape())))
    return nullptr;

  if (op.getBias()) {
    Tensor &bias = *operands[2];
    if (bias.shape()[0] != n)
      return refuse(op, "weights have N = {0} but bias has length {1}", n,
                    bias.shape()[0]);
    if (failed(checkScaleCount(op, op.getBias(), bias.shape())))
      return nullptr;
    product.bias = rowMajor(op.getBias(), bias, 1, n);
  }

  Shape shape = input.shape();
  auto elements = static_cast<int64_t>(input.elementCount());
  if (op.getKeepDims() && shape.back() != k)
    return refuse(op, "the input's last axis is {0} but weights have K = {1}",
                  shape.back(), k);
  if (k == 0 ? elements != 0 : elements % k != 0)
    return refuse(op, "input has {0} elements, which K = {1} does not divide",
                  elements, k);
  int64_t rows = k == 0 ? ShapedType::getNumElements(Index(shape).drop_back())
                        : elements / k;
  shape.back() = n;

  SharedTensor result = create(op, op.getKeepDims() ? shape : Shape{rows, n});
  if (!result || result->elementCount() == 0)
    return result;
  product.lhs = rowMajor(op.getInput(), input, rows, k);
  product.result = rowMajor(op, *result, rows, n);
  return succeeded(multiply(product, noise)) ? result : nullptr;
}

SharedTensor reference::run(ref::LogicalBinaryOp op, const Tensors &operands) {
  const Tensor &lhs = *operands[0], &rhs = *operands[1];
  std::optional<Shape> shape = broadcast(op, "sizes", lhs.shape(), rhs.shape());
  SharedTensor result = shape ? create(op, *shape) : nullptr;
  if (!result)
    return nullptr;
  forEachIndex(*shape, [&](Index index, int64_t position) {
    bool p = lhs.get(positionOf(index, lhs.shape())) != 0;
    bool q = rhs.get(positionOf(index, rhs.shape())) != 0;
    switch (op.getKind()) {
    case ref::LogicalKind::And:
      return result->set(position, p && q);
    case ref::LogicalKind::Or:
      return result->set(position, p || q);
    case ref::LogicalKind::Xor:
      return result->set(position, p != q);
    }
  });
  return result;
}
