#include "Import/Builders/Known.h"

#include "Support/Views.h"
#include "Tensor/Limits.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"

namespace mlir::ref::importer {

constexpr int64_t kMaxRunTimePositions = 8;

static RankedTensorType storageTypeFor(RankedTensorType type,
                                       ArrayRef<char> bytes) {
  type = type.clone(storageType(type.getElementType()));
  size_t needed = type.getNumElements() *
                  llvm::divideCeil(type.getElementTypeBitWidth(), 8);
  require(bytes.size() == needed, "it has {0} bytes of data, but {1} needs {2}",
          bytes.size(), describe(type), needed);
  return type;
}

TypedAttr constantData(RankedTensorType type, ArrayRef<char> bytes) {
  type = storageTypeFor(type, bytes);
  require(refops::checkMemory(bytes.size()));
  return makeConstant(type, kMaxKnownElements, [&](MutableArrayRef<char> to) {
    llvm::copy(bytes, to.data());
  });
}

TypedAttr constantData(RankedTensorType type, const FileBytes &file) {
  if (isShort(type) || type.getElementType().isInteger(1))
    return constantData(type, file.bytes);
  // The alignment is for writing bytecode. RefOps reads constants at any.
  AsmResourceBlob blob(
      file.bytes, alignof(uint64_t),
      [owner = file.owner](void *, size_t, size_t) {},
      /*dataIsMutable=*/false);
  return DenseResourceElementsAttr::get(storageTypeFor(type, file.bytes),
                                        "weights" + std::to_string(file.number),
                                        std::move(blob));
}

Value constant(GraphBuilder &b, TypedAttr data, Type element) {
  return b.retype(arith::ConstantOp::create(b, data), element);
}

Value constant(GraphBuilder &b, RankedTensorType type, ArrayRef<char> bytes) {
  return constant(b, constantData(type, bytes), type.getElementType());
}

Value scalar(GraphBuilder &b, Type element, double value) {
  require(element.isIntOrFloat(), "the op does not take {0}",
          describe(element));
  if (element.isFloat())
    return fromElements(b, {}, element, floatConstant(b, element, value));
  require(std::abs(value) < 0x1p63 && value == std::trunc(value),
          "{0} is not a value of {1}", value, describe(element));
  return fromElements(
      b, {}, element,
      integerConstant(b, storageType(element), static_cast<int64_t>(value)));
}

TypedAttr dataOf(Value tensor) {
  auto op = withoutCasts(tensor).getDefiningOp<arith::ConstantOp>();
  return op ? op.getValue() : nullptr;
}

static TypedAttr requireData(Value tensor, StringRef role) {
  TypedAttr data = dataOf(tensor);
  require(data != nullptr, "its {0} must be constant", role);
  return data;
}

static bool isUnsigned(Type element) {
  auto quantized = dyn_cast<quant::QuantizedType>(element);
  return quantized ? !quantized.isSigned() : element.isUnsignedInteger();
}

Integers integersOf(Value tensor, StringRef role) {
  std::optional<ConstantBytes> bytes =
      ConstantBytes::of(requireData(tensor, role));
  require(bytes && !elementOf(tensor).isFloat(),
          "its {0} must hold integers, not {1}", role,
          describe(elementOf(tensor)));
  bool isSigned = !isUnsigned(elementOf(tensor));
  return llvm::map_to_vector(
      llvm::seq(typeOf(tensor).getNumElements()),
      [&](int64_t index) { return bytes->integer(index, isSigned); });
}

int64_t integerOf(Value tensor, StringRef role) {
  Integers values = integersOf(tensor, role);
  require(values.size() == 1, "its {0} must be one number, not {1}", role,
          values.size());
  return values[0];
}

SmallVector<double> realsOf(Value tensor, StringRef role) {
  auto type = dyn_cast<FloatType>(elementOf(tensor));
  require(type != nullptr, "its {0} must hold floats, not {1}", role,
          describe(elementOf(tensor)));
  ConstantBytes bytes = *ConstantBytes::of(requireData(tensor, role));
  return llvm::map_to_vector(
      llvm::seq(typeOf(tensor).getNumElements()), [&](int64_t index) -> double {
        // A model may have millions of scales.
        if (type.isF32())
          return llvm::bit_cast<float>(
              static_cast<uint32_t>(bytes.integer(index)));
        if (type.isF16())
          return floatOfHalf(bytes.integer(index));
        APInt bits(type.getWidth(), bytes.integer(index, /*isSigned=*/false));
        return APFloat(type.getFloatSemantics(), bits).convertToDouble();
      });
}

std::optional<double> singleReal(Value tensor) {
  if (!dataOf(tensor) || !elementOf(tensor).isFloat() ||
      typeOf(tensor).getNumElements() != 1)
    return std::nullopt;
  return realsOf(tensor, "value")[0];
}

bool isShort(RankedTensorType type) {
  return type.hasStaticShape() && type.getNumElements() <= kMaxKnownElements;
}

bool isKnown(Value tensor) {
  if (!isShort(typeOf(tensor)))
    return false;
  Type element = elementOf(tensor);
  return isa_and_present<arith::ConstantOp, tensor::FromElementsOp>(
             withoutCasts(tensor).getDefiningOp()) ||
         ((element.isSignlessInteger(32) || element.isSignlessInteger(64)) &&
          typeOf(tensor).getNumElements() <= kMaxRunTimePositions);
}

Values elementsOf(GraphBuilder &b, Value known) {
  known = withoutCasts(known);
  if (auto op = known.getDefiningOp<tensor::FromElementsOp>())
    return op->getOperands();
  if (auto data = dyn_cast_if_present<DenseElementsAttr>(dataOf(known)))
    return llvm::map_to_vector<2>(
        data.getValues<Attribute>(), [&](Attribute element) -> Value {
          return arith::ConstantOp::create(b, cast<TypedAttr>(element));
        });
  known = b.storageOf(known);
  return llvm::map_to_vector<2>(
      llvm::seq(typeOf(known).getNumElements()),
      [&](int64_t position) { return b.elementAt(known, position); });
}

Value fromElements(GraphBuilder &b, ArrayRef<Size> shape, Type element,
                   ValueRange scalars) {
  RankedTensorType type = tensorType(shape, storageType(element));
  SmallVector<Attribute> constants;
  for (Value value : scalars)
    if (auto op = value.getDefiningOp<arith::ConstantOp>())
      constants.push_back(op.getValue());
  if (constants.size() == scalars.size())
    return constant(b, DenseElementsAttr::get(type, constants), element);
  return b.retype(tensor::FromElementsOp::create(b, type, scalars), element);
}

Value onlyElementOf(GraphBuilder &b, Value tensor) {
  require(typeOf(tensor).hasStaticShape() &&
              typeOf(tensor).getNumElements() == 1,
          "it takes a single value where it is given {0}",
          describe(tensor.getType()));
  return elementsOf(b, tensor)[0];
}

Integers positionsOf(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides,
                     int64_t offset) {
  Integers positions(llvm::product_of(shape));
  Integers dense = computeStrides(shape);
  for (auto [index, position] : llvm::enumerate(positions))
    position =
        offset +
        linearize(delinearize(static_cast<int64_t>(index), dense), strides);
  return positions;
}

Value foldView(GraphBuilder &b, Value x, ArrayRef<int64_t> shape,
               ArrayRef<int64_t> strides, int64_t offset) {
  RankedTensorType type = tensorType(shape, storageType(elementOf(x)));
  if (isKnown(x)) {
    Values all = elementsOf(b, x), taken;
    for (int64_t position : positionsOf(shape, strides, offset))
      taken.push_back(all[position]);
    return fromElements(b, getAsIndexOpFoldResult(b.getContext(), shape),
                        type.getElementType(), taken);
  }
  std::optional<ConstantBytes> from = ConstantBytes::of(dataOf(x));
  if (!from || type.getNumElements() == 0)
    return {};
  require(refops::checkMemory(from->elementBytes * type.getNumElements()));
  return arith::ConstantOp::create(
      b, makeConstant(type, kMaxKnownElements, [&](MutableArrayRef<char> to) {
        copyElements(shape, *from, {offset, Integers(strides)}, to.data(),
                     {0, computeStrides(shape)});
      }));
}

Value foldScalars(GraphBuilder &b, function_ref<Value()> build) {
  Block *block = b.getBlock();
  Operation *mark = arith::ConstantIndexOp::create(b, 0);
  Value result = build();
  OpBuilder::InsertionGuard guard(b);
  for (Operation &op : llvm::make_range(mark->getIterator(), block->end())) {
    b.setInsertionPoint(&op);
    Values folded;
    if (failed(b.tryFold(&op, folded)) || folded.empty())
      continue;
    op.replaceAllUsesWith(folded);
    if (result == op.getResult(0))
      result = folded[0];
  }
  return result;
}

/// A product stays one, so that a reshape can tell its factors.
static Size asSize(GraphBuilder &b, Value integer, int depth = 0) {
  constexpr int kMaxDepth = 3;
  if (auto size = integer.getDefiningOp<arith::IndexCastOp>())
    return b.settled(size.getIn());
  if (auto product = integer.getDefiningOp<arith::MulIOp>();
      product && integer.getType().isInteger(64) && depth < kMaxDepth)
    return b.product({asSize(b, product.getLhs(), depth + 1),
                      asSize(b, product.getRhs(), depth + 1)});
  return getAsOpFoldResult(
      b.createOrFold<arith::IndexCastOp>(b.getIndexType(), integer));
}

Shape sizesOf(GraphBuilder &b, Value tensor, StringRef role) {
  if (dataOf(tensor))
    return getAsIndexOpFoldResult(b.getContext(), integersOf(tensor, role));
  b.wantsFixedSizes |= !typeOf(tensor).hasStaticShape();
  require(isShort(typeOf(tensor)) && elementOf(tensor).isSignlessInteger(),
          "its {0} must be a fixed number of integers, {1} at most, not {2}",
          role, kMaxKnownElements, describe(tensor.getType()));
  return llvm::map_to_vector(elementsOf(b, tensor),
                             [&](Value value) { return asSize(b, value); });
}

Value vectorOfSizes(GraphBuilder &b, ArrayRef<Size> sizes, Type element) {
  require(element.isSignlessInteger(32) || element.isSignlessInteger(64),
          "sizes are i32 or i64, not {0}", describe(element));
  return fromElements(b, b.size(sizes.size()), element,
                      llvm::map_to_vector(sizes, [&](Size size) {
                        return b.createOrFold<arith::IndexCastOp>(
                            element, b.valueOf(size));
                      }));
}

Value scalarOfSize(GraphBuilder &b, Size size) {
  return fromElements(
      b, {}, b.getI64Type(),
      b.createOrFold<arith::IndexCastOp>(b.getI64Type(), b.valueOf(size)));
}

} // namespace mlir::ref::importer
