#include "Import/Builders/Known.h"

#include "Support/Constants.h"
#include "Tensor/Limits.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

namespace mlir::ref::importer {

TypedAttr constantData(RankedTensorType type, ArrayRef<char> bytes) {
  type = type.clone(storageType(type.getElementType()));
  size_t needed = type.getNumElements() *
                  llvm::divideCeil(type.getElementTypeBitWidth(), 8);
  require(bytes.size() == needed, "it has {0} bytes of data, but {1} needs {2}",
          bytes.size(), describe(type), needed);
  if (type.getElementType().isInteger(1))
    return DenseElementsAttr::get(
        type, ArrayRef(llvm::map_to_vector(
                  bytes, [](char byte) { return byte != 0; })));
  if (type.getNumElements() <= kMaxKnownElements)
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  // A resource prints after the program, and leaves that readable.
  require(refops::checkMemory(bytes.size()));
  return makeResource(
      type, [&](MutableArrayRef<char> to) { llvm::copy(bytes, to.data()); });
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
      llvm::seq(typeOf(tensor).getNumElements()), [&](int64_t index) {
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
  return type.getRank() <= 1 && type.hasStaticShape() &&
         type.getNumElements() <= kMaxKnownElements;
}

bool isKnown(Value tensor) {
  return isa_and_present<arith::ConstantOp, tensor::FromElementsOp>(
             withoutCasts(tensor).getDefiningOp()) &&
         isShort(typeOf(tensor));
}

Values elementsOf(GraphBuilder &b, Value known) {
  TypedAttr data = dataOf(known);
  if (!data)
    return withoutCasts(known).getDefiningOp()->getOperands();
  Values scalars;
  for (Attribute element : cast<DenseElementsAttr>(data).getValues<Attribute>())
    scalars.push_back(arith::ConstantOp::create(b, cast<TypedAttr>(element)));
  return scalars;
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

Shape sizesOf(GraphBuilder &b, Value tensor, StringRef role) {
  if (dataOf(tensor))
    return getAsIndexOpFoldResult(b.getContext(), integersOf(tensor, role));
  require(isKnown(tensor) && elementOf(tensor).isSignlessInteger(),
          "its {0} must be constant, or computed from shapes alone", role);
  return llvm::map_to_vector(elementsOf(b, tensor), [&](Value value) -> Size {
    if (auto size = value.getDefiningOp<arith::IndexCastOp>())
      return size.getIn();
    return getAsOpFoldResult(
        b.createOrFold<arith::IndexCastOp>(b.getIndexType(), value));
  });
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

} // namespace mlir::ref::importer
