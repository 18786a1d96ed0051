#include "Support/Generic.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ref;

Indexed ref::whole(Value tensor) {
  return {tensor, AffineMap::getMultiDimIdentityMap(
                      cast<ShapedType>(tensor.getType()).getRank(),
                      tensor.getContext())};
}

Indexed ref::along(Value vectorOrScalar, unsigned loops, unsigned loop) {
  MLIRContext *context = vectorOrScalar.getContext();
  if (!isa<ShapedType>(vectorOrScalar.getType()))
    return {vectorOrScalar, AffineMap::get(loops, 0, context)};
  return {vectorOrScalar,
          AffineMap::get(loops, 0, getAffineDimExpr(loop, context))};
}

Value ref::buildGeneric(OpsBuilder &b, ArrayRef<Indexed> inputs, Indexed output,
                        BodyFn body) {
  SmallVector<Value> values;
  SmallVector<AffineMap> maps;
  for (const Indexed &input : inputs) {
    values.push_back(input.value);
    maps.push_back(input.map);
  }
  maps.push_back(output.map);
  SmallVector<utils::IteratorType> iterators;
  for (unsigned loop : llvm::seq(output.map.getNumDims()))
    iterators.push_back(output.map.isFunctionOfDim(loop)
                            ? utils::IteratorType::parallel
                            : utils::IteratorType::reduction);
  return linalg::GenericOp::create(
             b, output.value.getType(), values, output.value, maps, iterators,
             [&](OpBuilder &, Location, ValueRange arguments) {
               linalg::YieldOp::create(b, body(arguments));
             })
      .getResult(0);
}

Value ref::mapElements(OpsBuilder &b, ArrayRef<OpFoldResult> shape,
                       Type elementType, ArrayRef<Indexed> inputs,
                       BodyFn body) {
  return buildGeneric(
      b, inputs, whole(tensor::EmptyOp::create(b, shape, elementType)), body);
}

Value ref::mapElements(OpsBuilder &b, Type elementType,
                       ArrayRef<Indexed> inputs, BodyFn body) {
  return mapElements(b, tensor::getMixedSizes(b, b.getLoc(), inputs[0].value),
                     elementType, inputs, body);
}

Indexed ref::permuted(OpsBuilder &b, const Indexed &operand,
                      ArrayRef<unsigned> order, Type elementType, BodyFn body) {
  AffineMap permutation = AffineMap::getPermutationMap(order, b.getContext());
  SmallVector<OpFoldResult> shape = applyPermutationMap<OpFoldResult>(
      permutation, tensor::getMixedSizes(b, b.getLoc(), operand.value));
  return {mapElements(b, shape, elementType,
                      {{operand.value, inversePermutation(permutation)}}, body),
          permutation.compose(operand.map)};
}

Value ref::sumElements(OpsBuilder &b, ArrayRef<OpFoldResult> shape,
                       Type elementType, AffineMap resultMap,
                       ArrayRef<Indexed> inputs, BodyFn term) {
  Value zeros = filled(
      b, shape, arith::ConstantOp::create(b, b.getZeroAttr(elementType)));
  return buildGeneric(b, inputs, {zeros, resultMap}, [&](ValueRange in) {
    Value addend = term(in);
    return elementType.isFloat()
               ? Value(arith::AddFOp::create(b, in.back(), addend))
               : arith::AddIOp::create(b, in.back(), addend);
  });
}

Value ref::filled(OpsBuilder &b, ArrayRef<OpFoldResult> shape, Value scalar) {
  Value empty = tensor::EmptyOp::create(b, shape, scalar.getType());
  return linalg::FillOp::create(b, scalar, empty).getResult(0);
}

Value ref::extractSlice(OpsBuilder &b, Value tensor,
                        ArrayRef<OpFoldResult> offsets,
                        ArrayRef<OpFoldResult> sizes,
                        ArrayRef<OpFoldResult> strides) {
  auto type = cast<RankedTensorType>(tensor.getType());
  // The verifier wants even an empty slice to start inside its source.
  for (auto [offset, size, extent] :
       llvm::zip_equal(offsets, sizes, type.getShape())) {
    std::optional<int64_t> start = getConstantIntValue(offset);
    bool outside =
        start &&
        (*start < 0 || (ShapedType::isStatic(extent) && *start >= extent));
    if (outside || isZeroInteger(size))
      return tensor::EmptyOp::create(b, sizes, type.getElementType());
  }
  return tensor::ExtractSliceOp::create(b, tensor, offsets, sizes, strides);
}

Value ref::sliceFromStart(OpsBuilder &b, Value tensor,
                          ArrayRef<OpFoldResult> sizes,
                          ArrayRef<OpFoldResult> strides) {
  SmallVector<OpFoldResult> offsets(sizes.size(), b.getIndexAttr(0));
  return extractSlice(b, tensor, offsets, sizes, strides);
}

Value ref::reshape(OpsBuilder &b, Value tensor, ArrayRef<OpFoldResult> shape) {
  auto type = cast<RankedTensorType>(tensor.getType());
  auto oneGroup = [](int64_t rank) {
    SmallVector<ReassociationIndices> groups;
    if (rank > 0)
      groups.push_back(llvm::to_vector<2>(llvm::seq(rank)));
    return groups;
  };
  auto withShape = [&](Value value, ArrayRef<int64_t> sizes) {
    return b.createOrFold<tensor::CastOp>(type.clone(sizes), value);
  };
  SmallVector<int64_t> sizes = decomposeMixedValues(shape).first;
  RankedTensorType resultType = type.clone(sizes);
  int64_t flatSize = resultType.hasStaticShape() ? resultType.getNumElements()
                                                 : ShapedType::kDynamic;
  Value flat = tensor;
  if (type.getRank() == 0)
    flat = tensor::ExpandShapeOp::create(b, type.clone({1}), flat, oneGroup(0));
  else if (type.getRank() > 1)
    flat = tensor::CollapseShapeOp::create(b, flat, oneGroup(type.getRank()));
  flat = withShape(flat, flatSize);
  if (shape.size() == 1)
    return flat;
  if (shape.empty())
    return tensor::CollapseShapeOp::create(b, resultType, flat, oneGroup(0));
  return tensor::ExpandShapeOp::create(b, resultType, flat,
                                       oneGroup(resultType.getRank()), shape);
}

bool ref::moveAhead(ArrayRef<Value> values, Operation *op) {
  SetVector<Value> needed(llvm::from_range, values);
  SetVector<Operation *> late;
  for (size_t next = 0; next < needed.size(); ++next) {
    Operation *source = needed[next].getDefiningOp();
    if (!source || source->getBlock() != op->getBlock() ||
        source->isBeforeInBlock(op) || !late.insert(source))
      continue;
    if (source == op || !isMemoryEffectFree(source))
      return false;
    source->walk(
        [&](Operation *user) { needed.insert_range(user->getOperands()); });
  }
  SmallVector<Operation *> inOrder = late.takeVector();
  llvm::sort(inOrder, std::mem_fn(&Operation::isBeforeInBlock));
  for (Operation *source : inOrder)
    source->moveBefore(op);
  return true;
}

void ref::eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && isOpTriviallyDead(op))
      op->erase();
  });
}

int64_t ref::bytesOf(Type type) {
  type = getElementTypeOrSelf(type);
  return type.isIndex()
             ? 8
             : llvm::divideCeilSigned(type.getIntOrFloatBitWidth(), 8);
}

Type ref::withElements(Type type, Type elementType) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(elementType) : elementType;
}

static Value splatConstant(OpsBuilder &b, Type type, TypedAttr element) {
  if (auto shaped = dyn_cast<ShapedType>(type))
    element = DenseElementsAttr::get(shaped, element);
  return arith::ConstantOp::create(b, element);
}

Value ref::integerConstant(OpsBuilder &b, Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  unsigned bits = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  return splatConstant(
      b, type, b.getIntegerAttr(element, APInt(64, value, true).trunc(bits)));
}

Value ref::floatConstant(OpsBuilder &b, Type type, double value) {
  return splatConstant(b, type,
                       b.getFloatAttr(getElementTypeOrSelf(type), value));
}

Value ref::convertElements(OpsBuilder &b, Value value, Type elementType,
                           bool isSigned) {
  Type from = getElementTypeOrSelf(value);
  if (from == elementType)
    return value;
  Type to = withElements(value.getType(), elementType);
  if (from.isIndex() || elementType.isIndex())
    return arith::IndexCastOp::create(b, to, value);
  bool widens =
      elementType.getIntOrFloatBitWidth() > from.getIntOrFloatBitWidth();
  if (from.isFloat()) {
    if (!elementType.isFloat())
      return arith::FPToSIOp::create(b, to, value);
    if (widens)
      return arith::ExtFOp::create(b, to, value);
    return arith::TruncFOp::create(b, to, value);
  }
  if (elementType.isFloat()) {
    if (isSigned)
      return arith::SIToFPOp::create(b, to, value);
    return arith::UIToFPOp::create(b, to, value);
  }
  if (!widens)
    return arith::TruncIOp::create(b, to, value);
  if (isSigned)
    return arith::ExtSIOp::create(b, to, value);
  return arith::ExtUIOp::create(b, to, value);
}

Value ref::clamp(OpsBuilder &b, Value value, Value least, Value most) {
  if (!getElementTypeOrSelf(value).isFloat()) {
    if (least)
      value = arith::MaxSIOp::create(b, value, least);
    return most ? arith::MinSIOp::create(b, value, most) : value;
  }
  // Compare and select is one instruction on x86, where maximumf is five.
  for (auto [bound, beyond] : {std::pair(least, arith::CmpFPredicate::OGT),
                               std::pair(most, arith::CmpFPredicate::OLT)})
    if (bound)
      value = arith::SelectOp::create(
          b, arith::CmpFOp::create(b, beyond, bound, value), bound, value);
  return value;
}
