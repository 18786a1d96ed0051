// A dot-product instruction multiplies raw integers of fixed types. With x' and
// w' for the operands shifted into those types, and rx and rw for what remains
// of their zero points,
//
//   sum((x' - rx) * (w' - rw)) = sum(x' w') - rw sum(x') - rx sum(w' - rw)
//
// The last two terms are vectors, and the last is a constant if the weights
// are. Sums may wrap on the way: conversion chose a width that holds the total.

#include "Fusion/Passes.h"
#include "Graph/BlockProducts.h"
#include "Support/Constants.h"
#include "Target/Schedule.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <cstring>

namespace mlir::ref {
#define GEN_PASS_DEF_PREPAREPRODUCTSPASS
#include "Fusion/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

namespace {

/// An integer operand, and its zero points: one, or one for each column.
struct Integers {
  Indexed operand;
  bool isSigned = true;
  SmallVector<int64_t> zeros{0};

  bool hasZeroPoint() const {
    return llvm::any_of(zeros, [](int64_t zero) { return zero != 0; });
  }
};

class Preparer {
public:
  Preparer(const Product &product, const ProductSchedule &schedule)
      : product(product), op(product.op), schedule(schedule),
        b(op.getLoc(), op), sumType(product.sum.getType()),
        resultMap(op.getIndexingMapsArray().back()),
        resultShape(tensor::getMixedSizes(b, b.getLoc(), op.getOutputs()[0])) {}

  void run() {
    if (product.blockSize() != 0)
      return prepareBlocks();
    Value result = isQuantized() ? integerSums() : plainSums();
    op.getResult(0).replaceAllUsesWith(
        b.createOrFold<tensor::CastOp>(op.getResult(0).getType(), result));
    op.erase();
  }

private:
  ArithBuilder arith() { return {b, b.getLoc()}; }

  bool isQuantized() const {
    return sumType.isInteger() && product.lhs.elementType() != sumType;
  }

  Indexed indexed(OpOperand *operand) {
    return {operand->get(), op.getMatchingIndexingMap(operand)};
  }

  Value sumsOf(const NewFactor &lhs, const NewFactor &rhs) {
    ProductOp prepared = createProduct(b, lhs, rhs, sumType, resultShape,
                                       resultMap, op.getTaps());
    prepared->setDiscardableAttrs(op->getDiscardableAttrDictionary());
    return prepared.getResult(0);
  }

  /// Whether the instruction can load its steps along K as one word.
  bool hasStepsTogether() {
    return schedule.stepsPerVector() == 1 ||
           runsAlongLastAxis(op, product.lhs.operand, product.k);
  }

  /// Applies `body` ahead of any windows and padding: once for each pixel, and
  /// where the layer before can take it in.
  Value mapImage(Value tensor, Type type, BodyFn body) {
    Operation *source = tensor.getDefiningOp();
    if (auto fill = dyn_cast_if_present<linalg::FillOp>(source);
        fill && fill.value().getType() == getElementTypeOrSelf(tensor))
      return b.createOrFold<tensor::CastOp>(
          withElements(tensor.getType(), type),
          filled(b, tensor::getMixedSizes(b, b.getLoc(), tensor),
                 body(fill.value())));
    auto insert = dyn_cast_if_present<tensor::InsertSliceOp>(source);
    if (!isa_and_present<WindowsOp, tensor::CollapseShapeOp,
                         tensor::ExpandShapeOp>(source) &&
        !(insert && insert.getDest().getDefiningOp<linalg::FillOp>()))
      return b.createOrFold<tensor::CastOp>(
          withElements(tensor.getType(), type),
          mapElements(b, type, whole(tensor), body));
    IRMapping mapped;
    for (Value operand : source->getOperands())
      if (isa<TensorType>(operand.getType()))
        mapped.map(operand, mapImage(operand, type, body));
    Value copy = b.clone(*source, mapped)->getResult(0);
    copy.setType(withElements(copy.getType(), type));
    return copy;
  }

  /// A copy of the lhs through `body`, with K as its last axis.
  Indexed copyLhs(Type type, BodyFn body) {
    Indexed lhs = indexed(product.lhs.operand);
    if (lhs.value.getDefiningOp<WindowsOp>() && hasStepsTogether())
      return {mapImage(lhs.value, type, body), lhs.map};
    auto order = llvm::to_vector(llvm::seq(lhs.map.getNumResults()));
    if (!hasStepsTogether()) {
      auto *k = order.begin() +
                *lhs.map.getResultPosition(b.getAffineDimExpr(product.k));
      std::rotate(k, k + 1, order.end());
    }
    return permuted(b, lhs, order, type, body);
  }

  /// A row tile would widen each lhs element once for each panel, so it is
  /// widened ahead. The rhs stays narrow.
  Value plainSums() {
    Indexed lhs = indexed(product.lhs.operand);
    Type lhsType =
        schedule.dot == Dot::Fma ? sumType : product.lhs.elementType();
    if (lhsType != product.lhs.elementType() || !hasStepsTogether())
      lhs = copyLhs(lhsType, [&](ValueRange in) {
        return convertElements(b, in[0], lhsType);
      });
    return sumsOf({lhs},
                  {indexed(product.rhs.operand),
                   product.rhs.zero ? indexed(product.rhs.zero) : Indexed(),
                   product.rhs.isSigned});
  }

  /// Only an integer dot has a use for the sums of the lhs's blocks.
  void prepareBlocks() {
    NewFactor lhs{indexed(product.lhs.operand)};
    if (product.lhs.scale)
      lhs.scale = indexed(product.lhs.scale);
    if (schedule.dot != Dot::Fma)
      lhs.sum = indexed(product.lhs.sum);
    else if (!product.lhs.elementType().isF32())
      lhs.operand = copyLhs(sumType, [&](ValueRange in) {
        return convertElements(b, in[0], sumType);
      });
    replaceFactors(product, lhs, {indexed(product.rhs.operand)});
  }

  Integers integersOf(const Product::Factor &factor) {
    Integers integers{indexed(factor.operand), factor.isSigned};
    if (factor.zero)
      integers.zeros = constantIntegers(factor.zero->get());
    return integers;
  }

  Value shifted(Value element, bool isSigned, Type type, int64_t shift) {
    Value converted = convertElements(b, element, type, isSigned);
    return b.createOrFold<arith::SubIOp>(converted,
                                         integerConstant(b, type, shift));
  }

  Integers prepareLhs() {
    Integers x = integersOf(product.lhs);
    if (schedule.widenLhs == false && infoOf(*schedule.dot).steps < 4 &&
        product.lhs.elementType().isInteger(8) && hasStepsTogether())
      return x;
    // Depthwise lanes widen as they load. LLVM finds a dot for unsigned bytes.
    bool widensBytes =
        product.isDepthwise() && product.lhs.elementType().isInteger(8);
    bool takesBytes = infoOf(*schedule.dot).steps == 4 || widensBytes;
    Type type = b.getIntegerType(takesBytes ? 8 : 16);
    bool isSigned =
        infoOf(*schedule.dot).numbers == DotInfo::Signed && !widensBytes;
    int64_t shift = 0;
    if (takesBytes && isSigned != x.isSigned)
      shift = x.isSigned ? -128 : 128;
    // Widened bytes have room for the whole of any ordinary zero point.
    if (type != product.lhs.elementType() && llvm::isInt<14>(x.zeros[0]))
      shift = x.zeros[0];
    if (shift != 0 || type != product.lhs.elementType() || !hasStepsTogether())
      x.operand = copyLhs(type, [&](ValueRange in) {
        return shifted(in[0], x.isSigned, type, shift);
      });
    x.isSigned = isSigned;
    x.zeros[0] -= shift;
    return x;
  }

  Integers prepareRhs() {
    Integers w = integersOf(product.rhs);
    auto type = cast<RankedTensorType>(w.operand.value.getType());
    Type element = schedule.widenPacked.value_or(false) ? b.getI16Type()
                                                        : type.getElementType();
    int64_t shift = w.isSigned ? 0 : 128;
    if (element != type.getElementType() && w.zeros.size() == 1 &&
        llvm::isInt<14>(w.zeros[0]))
      shift = w.zeros[0];
    if (shift == 0 && element == type.getElementType())
      return w;

    std::optional<ConstantBytes> bytes = ConstantBytes::of(w.operand.value);
    if (bytes && type.hasStaticShape()) {
      size_t width = bytesOf(element);
      w.operand.value = arith::ConstantOp::create(
          b, makeResource(type.clone(element), [&](MutableArrayRef<char> out) {
            for (int64_t i : llvm::seq(type.getNumElements())) {
              int64_t value = bytes->integer(i, w.isSigned) - shift;
              std::memcpy(&out[i * width], &value, width);
            }
          }));
    } else {
      w.operand.value =
          mapElements(b, element, whole(w.operand.value), [&](ValueRange in) {
            return shifted(in[0], w.isSigned, element, shift);
          });
    }
    w.isSigned = true;
    for (int64_t &zero : w.zeros)
      zero -= shift;
    return w;
  }

  /// Those of K and of the taps.
  llvm::SmallBitVector summedAxes(const Indexed &operand) {
    llvm::SmallBitVector summed(operand.map.getNumResults());
    for (auto [axis, index] : llvm::enumerate(operand.map.getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        summed[axis] = loop.getPosition() == product.k ||
                       loop.getPosition() < op.getTaps();
    return summed;
  }

  /// Sums over K, and returns the sums as the result's axes index them.
  Indexed sumOverK(Indexed operand, Value zeros, BodyFn term) {
    llvm::SmallBitVector summed = summedAxes(operand);
    AffineMap kept = whole(operand.value).map.dropResults(summed);
    SmallVector<OpFoldResult> shape = applyPermutationMap<OpFoldResult>(
        kept, tensor::getMixedSizes(b, b.getLoc(), operand.value));
    SmallVector<Indexed> inputs{whole(operand.value)};
    if (zeros)
      inputs.push_back(along(zeros, summed.size(), *columnAxis(operand)));
    return {sumElements(b, shape, sumType, kept, inputs, term),
            onResult(operand.map.dropResults(summed))};
  }

  std::optional<unsigned> columnAxis(Indexed operand) {
    return operand.map.getResultPosition(b.getAffineDimExpr(product.n));
  }

  AffineMap onResult(AffineMap map) {
    return map.compose(inverseAndBroadcastProjectedPermutation(resultMap));
  }

  /// rx sum(w' - rw)
  Indexed columnTerm(const Integers &w, int64_t rx) {
    auto type = cast<RankedTensorType>(w.operand.value.getType());
    std::optional<ConstantBytes> bytes = ConstantBytes::of(w.operand.value);
    if (!bytes || !type.hasStaticShape() || type.getNumElements() == 0)
      return sumOverK(
          w.operand, vectorOrScalar(b, sumType, w.zeros), [&](ValueRange in) {
            Value centred =
                arith().sub(convertElements(b, in[0], sumType), in[1]);
            return arith().mul(centred, integerConstant(b, sumType, rx));
          });

    llvm::SmallBitVector summed = summedAxes(w.operand);
    SmallVector<int64_t> strides = computeStrides(type.getShape());
    // Where each sum starts, and how far from there its terms lie.
    SmallVector<int64_t> firsts{0}, distances{0}, shape;
    for (auto [axis, size] : llvm::enumerate(type.getShape())) {
      SmallVector<int64_t> &places = summed[axis] ? distances : firsts;
      for (int64_t place : std::exchange(places, {}))
        for (int64_t step : llvm::seq(size))
          places.push_back(place + step * strides[axis]);
      if (!summed[axis])
        shape.push_back(size);
    }
    int64_t columnStride = strides[*columnAxis(w.operand)];
    size_t width = bytesOf(sumType);
    TypedAttr terms = makeResource(
        RankedTensorType::get(shape, sumType), [&](MutableArrayRef<char> out) {
          for (auto [i, first] : llvm::enumerate(firsts)) {
            uint64_t sum = -distances.size() *
                           w.zeros[first / columnStride % w.zeros.size()];
            for (int64_t distance : distances)
              sum += bytes->integer(first + distance);
            sum *= rx;
            std::memcpy(&out[i * width], &sum, width);
          }
        });
    return {arith::ConstantOp::create(b, terms),
            onResult(w.operand.map.dropResults(summed))};
  }

  Value integerSums() {
    Integers x = prepareLhs(), w = prepareRhs();
    auto widenLhs = [&](ValueRange in) {
      return convertElements(b, in[0], sumType, x.isSigned);
    };
    SmallVector<Indexed> terms;
    if (w.hasZeroPoint())
      terms = {sumOverK(x.operand, {}, widenLhs),
               along(vectorOrScalar(b, sumType, w.zeros), resultShape.size(),
                     *columnAxis({{}, resultMap}))};
    if (x.hasZeroPoint())
      terms.push_back(columnTerm(w, x.zeros[0]));
    Value sums = sumsOf({x.operand, {}, x.isSigned}, {w.operand});
    if (terms.empty())
      return sums;
    terms.insert(terms.begin(), whole(sums));
    return mapElements(b, sumType, terms, [&](ValueRange in) {
      Value total = in[0];
      if (w.hasZeroPoint())
        total = arith().sub(total, arith().mul(in[1], in[2]));
      return x.hasZeroPoint() ? arith().sub(total, in[terms.size() - 1])
                              : total;
    });
  }

  const Product &product;
  ProductOp op;
  const ProductSchedule &schedule;
  OpsBuilder b;
  Type sumType;
  AffineMap resultMap;
  SmallVector<OpFoldResult> resultShape;
};

struct PrepareProducts : ref::impl::PrepareProductsPassBase<PrepareProducts> {
  void runOnOperation() final {
    getOperation().walk([](ProductOp op) {
      if (ProductSchedule schedule = ProductSchedule::of(op); schedule.dot)
        Preparer(Product(op), schedule).run();
    });
  }
};

} // namespace
