#include "Import/Builders/Products.h"

#include "Import/Builders/BlockWeights.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Shapes.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace mlir::ref::importer {

/// Has a new product read its weights compressed, if the dialect allows that.
static Value finishProduct(GraphBuilder &b, Operation *op,
                           ArrayRef<Size> shape) {
  requireValid(op);
  Value weights = op->getOperand(1), result = op->getResult(0);
  if (Value source = compressedSource(weights)) {
    op->setOperand(1, source);
    if (!faultOf(op).empty())
      op->setOperand(1, weights);
  }
  result.setType(tensorType(shape, elementOf(result)));
  return b.shaped(result, shape);
}

Value fullyConnected(GraphBuilder &b, Value input, Value weights, Value bias,
                     const FullyConnectedOptions &options) {
  padToBlocks(b, input, weights, options.transposeWeights ? 1 : 0);
  auto op = FullyConnectedOp::create(b, input, weights, bias, options);
  requireValid(op);
  Shape shape = b.shapeOf(input), matrix = b.shapeOf(weights);
  Size k = matrix[options.transposeWeights];
  Size n = matrix[!options.transposeWeights];
  // The bias or the scales may give N where the weights do not.
  if (int64_t known = op.getType().getShape().back();
      ShapedType::isStatic(known))
    n = b.size(known);
  if (options.keepDims)
    shape.back() = n;
  else
    shape = {b.quotient(shape, k), n};
  return finishProduct(b, op, shape);
}

Value matmul(GraphBuilder &b, Value lhs, Value rhs,
             const BatchMatmulOptions &options) {
  require(rankOf(lhs) > 0 && rankOf(rhs) > 0, "it cannot multiply a scalar");
  if (Type half = elementOf(lhs); half.isF16() && elementOf(rhs) == half) {
    BatchMatmulOptions wide = options;
    wide.resultElementType = nullptr;
    // Weights, and keys from earlier calls, are read as they are stored.
    Value sums =
        matmul(b, widened(b, lhs), b.unrounded.lookup_or(rhs, rhs), wide);
    return convert(
        b, sums, options.resultElementType ? options.resultElementType : half);
  }
  if (rankOf(rhs) == 1)
    return squeeze(b, matmul(b, lhs, unsqueeze(b, rhs, 1), options), -1);
  if (auto swap = rhs.getDefiningOp<linalg::TransposeOp>();
      swap && rankOf(rhs) == 2) {
    BatchMatmulOptions swapped = options;
    swapped.transposeRhs = !options.transposeRhs;
    return matmul(b, lhs, swap.getInput(), swapped);
  }
  // Unsigned integers wrap to the same bits as signed ones.
  if (elementOf(lhs).isUnsignedInteger() && !options.resultElementType) {
    requireSameElements({lhs, rhs});
    Value left = b.storageOf(lhs);
    return b.retype(matmul(b, left, b.storageOf(rhs), options), elementOf(lhs));
  }
  if (rankOf(rhs) == 2 && !options.transposeLhs)
    return fullyConnected(b, lhs, rhs, {},
                          {options.transposeRhs, /*keepDims=*/true,
                           Activation::None, options.resultElementType});
  if (rankOf(lhs) == 1)
    return squeeze(b, matmul(b, unsqueeze(b, lhs, {0}), rhs, options), -2);

  auto op = BatchMatmulOp::create(b, lhs, rhs, options);
  requireValid(op);
  Shape left = b.shapeOf(lhs), right = b.shapeOf(rhs);
  Shape shape =
      b.broadcast(ArrayRef(left).drop_back(2), ArrayRef(right).drop_back(2));
  shape.push_back(left.end()[options.transposeLhs ? -1 : -2]);
  shape.push_back(right.end()[options.transposeRhs ? -2 : -1]);
  return finishProduct(b, op, shape);
}

/// A copy of the product that gave `x`, named after this layer too.
template <typename Op>
static Op copyOf(GraphBuilder &b, Op product) {
  Operation *copy = b.clone(*product);
  copy->setLoc(b.getFusedLoc({product->getLoc(), b.getLoc()}));
  b.shaped(copy->getResult(0), b.shapeOf(product->getResult(0)));
  return cast<Op>(copy);
}

/// The float layer that gave `x`, if it can still take an activation.
static FullyConnectedOp openLayer(GraphBuilder &b, Value x) {
  auto layer = x.getDefiningOp<FullyConnectedOp>();
  return layer && !b.isShared(x) && elementOf(x).isFloat() &&
                 layer.getActivation() == Activation::None
             ? layer
             : nullptr;
}

Value absorbBias(GraphBuilder &b, Value x, Value addend) {
  FullyConnectedOp layer = openLayer(b, x);
  if (!layer || layer.getBias() || rankOf(addend) == 0 ||
      rankOf(addend) > rankOf(x))
    return {};
  Shape shape = b.shapeOf(addend);
  if (shape.back() != b.shapeOf(x).back() ||
      !llvm::all_of(llvm::drop_end(shape), isOneInteger))
    return {};
  Value bias = reshape(b, addend, shape.back());
  layer = copyOf(b, layer);
  layer.getBiasMutable().assign(bias);
  return layer;
}

static std::optional<Activation> activationOf(double least, double most) {
  for (auto [activation, low, high] :
       {std::tuple(Activation::Relu, 0.0, HUGE_VAL),
        std::tuple(Activation::Relu6, 0.0, 6.0),
        std::tuple(Activation::ReluN1To1, -1.0, 1.0)})
    if (least == low && most == high)
      return activation;
  return std::nullopt;
}

Value absorbClamp(GraphBuilder &b, Value x, double least, double most) {
  FullyConnectedOp layer = openLayer(b, x);
  std::optional<Activation> activation = activationOf(least, most);
  if (!layer || !activation)
    return {};
  layer = copyOf(b, layer);
  layer.setActivation(activation);
  return layer;
}

void followClamp(GraphBuilder &b, Value x, Value clamped, double least,
                 double most) {
  std::optional<Activation> activation = activationOf(least, most);
  QuantizedSums sums = b.sumsBehind.lookup(x);
  if (!sums.values || !activation || sums.activation != Activation::None)
    return;
  sums.activation = *activation;
  b.sumsBehind[clamped] = sums;
}

static SmallVector<double> scalesOf(Type type) {
  return Quantization::of(type)->scales;
}

/// A quantized product rounds its bias to the steps of its sums. This says
/// whether that leaves each result within a step.
static bool keepsBias(Value bias, double x, ArrayRef<double> weights,
                      double y) {
  if (!bias || !isa<quant::QuantizedType>(elementOf(bias)))
    return true;
  SmallVector<double> scales = scalesOf(bias.getType());
  Integers values = dataOf(bias) ? integersOf(bias, "bias") : Integers();
  for (size_t column :
       llvm::seq(std::max({weights.size(), scales.size(), values.size()}))) {
    double unit = x * weights[column % weights.size()];
    double steps =
        (values.empty() ? INT32_MAX : static_cast<double>(values[column])) *
        scales[column % scales.size()] / unit;
    double lost = values.empty() ? 0.5 : std::abs(steps - std::round(steps));
    if (lost * unit > y / 2 || std::abs(steps) > 0x1p60 ||
        !std::isnormal(static_cast<float>(unit)))
      return false;
  }
  return true;
}

Value absorbQuantize(GraphBuilder &b, Value x, Type quantized) {
  if (QuantizedSums sums = b.sumsBehind.lookup(x);
      sums.values && isa<quant::UniformQuantizedType>(quantized) &&
      keepsBias(sums.bias, sums.input.scale(0), sums.weights.scales,
                scalesOf(quantized)[0]))
    return b.retype(b.shaped(finishSums(b, sums, quantized), b.shapeOf(x)),
                    quantized);

  Operation *product = x.getDefiningOp();
  if (!isa_and_present<FullyConnectedOp, BatchMatmulOp>(product) ||
      b.isShared(x) || !elementOf(x).isF32())
    return {};
  product = copyOf(b, product);
  for (OpOperand &operand : product->getOpOperands())
    if (auto cast = operand.get().getDefiningOp<quant::DequantizeCastOp>())
      operand.set(cast.getInput());
  Value result = product->getResult(0);
  result.setType(typeOf(x).clone(quantized));
  // The verifier knows the legal types. An unused copy is swept away.
  auto layer = dyn_cast<FullyConnectedOp>(product);
  if (!faultOf(product).empty() ||
      (layer &&
       !keepsBias(layer.getBias(), scalesOf(layer.getInput().getType())[0],
                  scalesOf(layer.getWeights().getType()),
                  scalesOf(quantized)[0])))
    return {};
  return result;
}

} // namespace mlir::ref::importer
