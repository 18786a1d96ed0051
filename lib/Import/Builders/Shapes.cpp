#include "Import/Builders/Shapes.h"

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Support/Constants.h"
#include "Target/Assumptions.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::ref::importer {

using quant::UniformQuantizedPerAxisType;

Value withTypeOf(GraphBuilder &b, Value moved, Value source) {
  require(!isa<UniformQuantizedPerAxisType>(elementOf(source)),
          "the op does not take a tensor with a scale for each channel");
  return b.retype(moved, elementOf(source));
}

void requireSameElements(ArrayRef<Value> tensors) {
  for (Value tensor : tensors)
    if (elementOf(tensor) != elementOf(tensors[0]))
      refuse("its inputs must have one element type, but have {0} and {1}",
             describe(elementOf(tensors[0])), describe(elementOf(tensor)));
}

/// The runs of `fine` axes that make up each `coarse` one, where that is plain
/// to see: a `?` stands alone, or in the product that a run makes.
static std::optional<SmallVector<ReassociationIndices>>
groupAxes(GraphBuilder &b, ArrayRef<Size> fine, ArrayRef<Size> coarse) {
  SmallVector<ReassociationIndices> groups;
  size_t next = 0;
  for (Size wanted : coarse) {
    groups.emplace_back();
    Size taken = b.size(1);
    do {
      if (next == fine.size())
        return std::nullopt;
      groups.back().push_back(next);
      taken = b.product({taken, fine[next++]});
    } while (taken != wanted);
  }
  for (; next < fine.size(); ++next) {
    if (!isOneInteger(fine[next]))
      return std::nullopt;
    if (!groups.empty())
      groups.back().push_back(next);
  }
  return groups;
}

static TypedAttr reshapeData(TypedAttr data, RankedTensorType type) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(data))
    return DenseResourceElementsAttr::get(type, resource.getRawHandle());
  return cast<DenseElementsAttr>(data).reshape(type);
}

static Value reshapeStorage(GraphBuilder &b, Value x, ArrayRef<Size> shape) {
  x = withoutReshapes(x);
  Shape from = b.shapeOf(x);
  if (ArrayRef(from) == shape)
    return x;
  RankedTensorType type = tensorType(shape, elementOf(x));
  // A 0 makes the product with a `?` static, which no view's type may be.
  bool isEmpty =
      llvm::any_of(from, isZeroInteger) || llvm::any_of(shape, isZeroInteger);
  if (!isEmpty && !dataOf(x) && !isKnown(x)) {
    if (auto groups = groupAxes(b, from, shape))
      return b.shaped(tensor::CollapseShapeOp::create(b, type, x, *groups),
                      shape);
    if (auto groups = groupAxes(b, shape, from))
      return b.shaped(tensor::ExpandShapeOp::create(b, type, x, *groups, shape),
                      shape);
  }

  Size count = b.product(from);
  b.same(count, b.product(shape),
         "{0} elements cannot take a shape that holds {1}");
  if (type.hasStaticShape() && dataOf(x))
    return constant(b, reshapeData(dataOf(x), type), elementOf(x));
  if (type.hasStaticShape() && isKnown(x))
    return fromElements(b, shape, elementOf(x), elementsOf(b, x));
  if (isEmpty)
    return b.shaped(tensor::EmptyOp::create(b, shape, elementOf(x)), shape);
  // It may be `x` itself, whose readers outside a loop cannot see these sizes.
  Value result = ref::reshape(b, x, shape);
  return result.getParentBlock() == b.getBlock() ? b.shaped(result, shape)
                                                 : result;
}

Value reshape(GraphBuilder &b, Value x, ArrayRef<Size> shape) {
  if (ArrayRef<Size>(b.shapeOf(x)) == shape)
    return x;
  if (Value wide = b.unrounded.lookup(x))
    return convert(b, reshape(b, wide, shape), elementOf(x));
  return withTypeOf(b, reshapeStorage(b, b.storageOf(x), shape), x);
}

Value reshapeInferring(GraphBuilder &b, Value x, Shape shape) {
  Shape from = b.shapeOf(x), others(shape);
  Size open = b.size(-1);
  llvm::erase(others, open);
  require(others.size() + 1 >= shape.size(), "only one size may be -1");
  // A size that is read from data may be the -1. Allowing for that hides which
  // sizes are equal, so a tensor's own size, a sum or a product is not taken
  // so.
  auto mayBeOpen = [&](Size size) {
    if (!b.dependsOnValues(size) || b.atLeastZero(size) == size)
      return false;
    Operation *op = cast<Value>(size).getDefiningOp();
    while (isa_and_present<CastOpInterface>(op))
      op = op->getOperand(0).getDefiningOp();
    return !isa_and_present<arith::MulIOp, arith::AddIOp>(op);
  };
  if (others.size() == shape.size() && llvm::any_of(shape, mayBeOpen)) {
    for (Size &size : others)
      if (mayBeOpen(size))
        size = b.choose(Predicate::eq, size, open, b.size(1), size);
    Size total = b.product(from);
    Size rest = b.compute<arith::DivUIOp>(
        total, b.compute<arith::MaxSIOp>(b.product(others), b.size(1)));
    for (Size &size : shape)
      if (mayBeOpen(size))
        size = b.choose(Predicate::eq, size, open, rest, size);
    others = shape;
  }
  for (Size size : others)
    b.checkNotNegative(size);
  if (others.size() < shape.size())
    llvm::replace(shape, open, b.quotient(from, others));
  return reshape(b, x, shape);
}

Value flatten(GraphBuilder &b, Value x, int64_t axis) {
  Shape shape = b.shapeOf(x);
  if (axis != rankOf(x))
    axis = axisOf(axis, rankOf(x));
  return reshape(b, x,
                 {b.product(ArrayRef(shape).take_front(axis)),
                  b.product(ArrayRef(shape).drop_front(axis))});
}

Value squeeze(GraphBuilder &b, Value x, ArrayRef<int64_t> axes) {
  llvm::SmallBitVector dropped = axesOf(axes, rankOf(x));
  Shape shape;
  for (auto [axis, size] : llvm::enumerate(b.shapeOf(x))) {
    if (dropped[axis]) {
      b.same(size, b.size(1), "an axis of size {0} cannot be squeezed");
    } else if (!axes.empty() || !isOneInteger(size)) {
      shape.push_back(size);
      if (!axes.empty() || isa<Attribute>(size))
        continue;
      b.wantsFixedSizes = true;
      b.check(Predicate::ne, size, b.size(1),
              "a `?` of 1 would be squeezed too, and change the rank" +
                  kAssumptionAdvice);
    }
  }
  return reshape(b, x, shape);
}

Value unsqueeze(GraphBuilder &b, Value x, ArrayRef<int64_t> axes) {
  llvm::SmallBitVector added = axesOf(axes, rankOf(x) + axes.size());
  require(added.count() == axes.size(), "an axis is given twice");
  Shape shape = b.shapeOf(x);
  for (int axis : added.set_bits())
    shape.insert(shape.begin() + axis, b.size(1));
  return reshape(b, x, shape);
}

Value padRank(GraphBuilder &b, Value x, int64_t rank) {
  require(rankOf(x) <= rank, "an input has rank {0} where {1} is the most",
          rankOf(x), rank);
  Shape shape = b.shapeOf(x);
  shape.resize(rank, b.size(1));
  return reshape(b, x, shape);
}

Value compressedSource(Value x) {
  Operation *op = x.getDefiningOp();
  return isa_and_present<quant::DequantizeCastOp, arith::ExtFOp>(op) &&
                 dataOf(op->getOperand(0))
             ? op->getOperand(0)
             : nullptr;
}

Value foldTranspose(GraphBuilder &b, Value x, ArrayRef<int64_t> order) {
  if (!typeOf(x).hasStaticShape())
    return {};
  Type element = elementOf(x);
  if (auto type = dyn_cast<UniformQuantizedPerAxisType>(element))
    element = UniformQuantizedPerAxisType::get(
        type.getFlags(), type.getStorageType(), type.getExpressedType(),
        type.getScales(), type.getZeroPoints(),
        llvm::find(order, type.getQuantizedDimension()) - order.begin(),
        type.getStorageTypeMin(), type.getStorageTypeMax());
  ArrayRef<int64_t> shape = typeOf(x).getShape();
  Value moved = foldView(b, x, applyPermutation(shape, order),
                         applyPermutation(computeStrides(shape), order));
  return moved ? b.retype(moved, element) : nullptr;
}

Value transpose(GraphBuilder &b, Value x, ArrayRef<int64_t> permutation) {
  Integers order = llvm::map_to_vector(
      permutation, [&](int64_t axis) { return axisOf(axis, rankOf(x)); });
  require(static_cast<int64_t>(order.size()) == rankOf(x) &&
              isPermutationVector(order),
          "its permutation must name each of {0} axes once", rankOf(x));
  if (Value wide = b.unrounded.lookup(x))
    return convert(b, transpose(b, wide, order), elementOf(x));
  if (auto earlier = x.getDefiningOp<linalg::TransposeOp>()) {
    order = applyPermutation(earlier.getPermutation(), order);
    x = earlier.getInput();
  }
  if (llvm::is_sorted(order))
    return x;
  Shape from = b.shapeOf(x), shape = applyPermutation(from, order);

  // Weights stay constant, so that they are packed at compile time. A matrix
  // of floats can wait: a product will most likely read it as it is.
  bool waits = rankOf(x) == 2 && elementOf(x).isF32() && !isKnown(x);
  if (Value folded = waits ? nullptr : foldTranspose(b, x, order))
    return folded;
  if (Value source = compressedSource(x)) {
    source = transpose(b, source, order);
    Operation *widen = b.clone(*x.getDefiningOp());
    widen->setOperand(0, source);
    widen->getResult(0).setType(tensorType(shape, elementOf(x)));
    return widen->getResult(0);
  }

  Integers moving(order);
  llvm::erase_if(moving,
                 [&](int64_t axis) { return isOneInteger(from[axis]); });
  if (llvm::is_sorted(moving))
    return reshape(b, x, shape);
  Value storage = b.storageOf(x);
  Value empty = tensor::EmptyOp::create(b, shape, elementOf(storage));
  auto op = linalg::TransposeOp::create(b, storage, empty, order);
  return withTypeOf(b, b.shaped(op->getResult(0), shape), x);
}

Value moveAxis(GraphBuilder &b, Value x, int64_t from, int64_t to) {
  from = axisOf(from, rankOf(x));
  auto order = llvm::to_vector(llvm::seq(rankOf(x)));
  order.erase(order.begin() + from);
  order.insert(order.begin() + axisOf(to, rankOf(x)), from);
  return transpose(b, x, order);
}

Value concat(GraphBuilder &b, ArrayRef<Value> inputs, int64_t axis) {
  require(!inputs.empty(), "it has no inputs");
  requireSameElements(inputs);
  Value first = inputs[0];
  axis = axisOf(axis, rankOf(first));
  if (inputs.size() == 1)
    return first;
  Shape shape = b.shapeOf(first);
  for (Value input : inputs.drop_front()) {
    require(rankOf(input) == rankOf(first), "its inputs have ranks {0} and {1}",
            rankOf(first), rankOf(input));
    for (auto [position, total, size] :
         llvm::enumerate(shape, b.shapeOf(input)))
      total = static_cast<int64_t>(position) == axis
                  ? b.compute<arith::AddIOp>(total, size)
                  : b.same(total, size, "sizes {0} and {1} differ");
  }
  RankedTensorType type = tensorType(shape, storageType(elementOf(first)));

  Values parts;
  if (llvm::all_of(inputs, isKnown) && isShort(type)) {
    auto all = llvm::map_to_vector(
        inputs, [&](Value input) { return elementsOf(b, input); });
    // Each input gives a run of elements to each position before the axis.
    int64_t runs = type.getNumElements() == 0
                       ? 0
                       : llvm::product_of(type.getShape().take_front(axis));
    for (int64_t run : llvm::seq(runs))
      for (ArrayRef<Value> elements : all)
        llvm::append_range(parts, elements.slice(run * elements.size() / runs,
                                                 elements.size() / runs));
    return withTypeOf(b, fromElements(b, shape, type.getElementType(), parts),
                      first);
  }
  for (Value input : inputs)
    parts.push_back(b.storageOf(input));
  return withTypeOf(
      b, b.shaped(tensor::ConcatOp::create(b, type, axis, parts), shape),
      first);
}

Size onlySizeOf(GraphBuilder &b, Value tensor, StringRef role) {
  return sizesOf(b, reshape(b, tensor, {}), role)[0];
}

} // namespace mlir::ref::importer
