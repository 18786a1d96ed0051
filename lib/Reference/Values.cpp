#include "Reference/Values.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

#include <cstring>

using namespace mlir;
using namespace refops;
using namespace refops::reference;

std::optional<ElementType> reference::storageTypeOf(Type type) {
  if (auto tensor = dyn_cast<TensorType>(type))
    type = tensor.getElementType();
  bool isUnsigned = type.isUnsignedInteger();
  if (auto quantized = dyn_cast<quant::QuantizedType>(type)) {
    isUnsigned = !quantized.isSigned();
    type = quantized.getStorageType();
  }
  if (type.isInteger(1))
    return ElementType::Bool;
  if (type.isInteger(8) || type.isSignlessInteger(4))
    return isUnsigned ? ElementType::U8 : ElementType::I8;
  if (type.isInteger(16))
    return isUnsigned ? ElementType::U16 : ElementType::I16;
  if (type.isInteger(32))
    return isUnsigned ? ElementType::U32 : ElementType::I32;
  if (type.isInteger(64) || type.isIndex())
    return isUnsigned ? ElementType::U64 : ElementType::I64;
  if (type.isF16())
    return ElementType::F16;
  if (type.isBF16())
    return ElementType::BF16;
  if (type.isF32())
    return ElementType::F32;
  if (type.isF64())
    return ElementType::F64;
  return std::nullopt;
}

static InFlightDiagnostic emitErrorAbout(Value value) {
  if (Operation *op = value.getDefiningOp())
    return op->emitOpError("result ");
  return emitError(value.getLoc(), "argument ");
}

static bool accepts(Type type, Index shape) {
  if (auto tensor = dyn_cast<TensorType>(type))
    return !tensor.hasRank() ||
           succeeded(verifyCompatibleShape(tensor.getShape(), shape));
  return shape.empty();
}

SharedTensor reference::create(Value value, Index shape) {
  std::optional<ElementType> type = storageTypeOf(value.getType());
  if (!type) {
    emitErrorAbout(value) << "is " << value.getType()
                          << ", which the reference cannot hold";
    return nullptr;
  }
  if (!accepts(value.getType(), shape)) {
    emitErrorAbout(value) << "is " << value.getType() << " but has the sizes "
                          << toString(shape);
    return nullptr;
  }
  llvm::Expected<Tensor> tensor = Tensor::create(*type, shape);
  if (!tensor) {
    emitErrorAbout(value) << "cannot be made: "
                          << llvm::toString(tensor.takeError());
    return nullptr;
  }
  return std::make_shared<Tensor>(std::move(*tensor));
}

SharedTensor reference::copyAs(Value value, const Tensor &source, Index shape) {
  SharedTensor copy = create(value, shape);
  if (!copy)
    return nullptr;
  if (copy->byteSize() != source.byteSize()) {
    emitErrorAbout(value) << "of " << toString(shape, copy->type())
                          << " cannot be made from "
                          << toString(source.shape(), source.type());
    return nullptr;
  }
  std::memcpy(copy->data(), source.data(), source.byteSize());
  if (copy->type() == ElementType::Bool)
    for (size_t i : llvm::seq(copy->elementCount()))
      copy->set(i, copy->get(i));
  return copy;
}

int64_t reference::integerAt(const Tensor &tensor, size_t position) {
  return byteWidth(tensor.type()) == sizeof(int64_t)
             ? tensor.data<int64_t>()[position]
             : static_cast<int64_t>(tensor.get(position));
}

int64_t reference::positionOf(Index index, Index shape) {
  int64_t position = 0;
  for (auto [i, size] : llvm::zip(index.take_back(shape.size()), shape))
    position = position * size + (size == 1 ? 0 : i);
  return position;
}

void reference::forEachIndex(Index shape,
                             function_ref<void(Index, int64_t)> visit) {
  Shape index(shape.size(), 0);
  for (int64_t position : llvm::seq(ShapedType::getNumElements(shape))) {
    visit(index, position);
    for (size_t axis : llvm::reverse(llvm::seq(shape.size()))) {
      if (++index[axis] < shape[axis])
        break;
      index[axis] = 0;
    }
  }
}
