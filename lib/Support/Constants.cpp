#include "Support/Constants.h"

#include "Target/Interface.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/Memory.h"
#include "llvm/Support/xxhash.h"

#include <cstring>

using namespace mlir;
using namespace mlir::ref;

int64_t ConstantBytes::wideInteger(int64_t index, bool isSigned) const {
  uint64_t bits = 0;
  // Each copy of a fixed length is one load.
  if (elementBytes == 2)
    std::memcpy(&bits, element(index), 2);
  else if (elementBytes == 4)
    std::memcpy(&bits, element(index), 4);
  else
    std::memcpy(&bits, element(index), elementBytes);
  return isSigned ? llvm::SignExtend64(bits, elementBytes * 8)
                  : static_cast<int64_t>(bits);
}

std::optional<ConstantBytes> ConstantBytes::of(Attribute attribute) {
  auto elements = dyn_cast_if_present<ElementsAttr>(attribute);
  if (!elements || !elements.getElementType().isIntOrFloat() ||
      elements.getElementType().getIntOrFloatBitWidth() % 8 != 0)
    return std::nullopt;
  int64_t width = bytesOf(elements.getElementType());
  if (auto dense = dyn_cast<DenseElementsAttr>(attribute))
    return ConstantBytes{dense.getRawData(), width, dense.isSplat()};
  auto resource = dyn_cast<DenseResourceElementsAttr>(attribute);
  if (resource && static_cast<int64_t>(resource.getData().size()) ==
                      width * resource.getNumElements())
    return ConstantBytes{resource.getData(), width, false};
  return std::nullopt;
}

TypedAttr ref::constantBehind(Value tensor) {
  while (isa_and_present<tensor::CastOp, tensor::CollapseShapeOp,
                         tensor::ExpandShapeOp, quant::StorageCastOp>(
      tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  auto constant = tensor.getDefiningOp<arith::ConstantOp>();
  return constant ? constant.getValue() : nullptr;
}

std::optional<ConstantBytes> ConstantBytes::of(Value tensor) {
  return of(constantBehind(tensor));
}

TypedAttr ref::retyped(TypedAttr data, RankedTensorType type) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(data))
    return DenseResourceElementsAttr::get(type, resource.getRawHandle());
  return DenseElementsAttr::getFromRawBuffer(
      type, cast<DenseElementsAttr>(data).getRawData());
}

/// Fresh pages take no memory until they are written, and none once freed.
static AsmResourceBlob zeroedBlob(size_t size) {
  using llvm::sys::Memory;
  constexpr size_t kLeastForPages = 64 << 10;
  if (size < kLeastForPages) {
    AsmResourceBlob blob =
        HeapAsmResourceBlob::allocate(size, kBufferAlignment);
    std::memset(blob.getMutableData().data(), 0, size);
    return blob;
  }
  std::error_code error;
  llvm::sys::MemoryBlock pages = Memory::allocateMappedMemory(
      size, nullptr, Memory::MF_READ | Memory::MF_WRITE, error);
  if (error)
    llvm::report_bad_alloc_error("no memory for a constant");
  return {ArrayRef(static_cast<char *>(pages.base()), size), kBufferAlignment,
          [pages](void *, size_t, size_t) mutable {
            std::ignore = Memory::releaseMappedMemory(pages);
          },
          /*dataIsMutable=*/true};
}

TypedAttr ref::makeResource(RankedTensorType type,
                            function_ref<void(MutableArrayRef<char>)> fill) {
  size_t size = type.getNumElements() * bytesOf(type);
  AsmResourceBlob blob = zeroedBlob(size);
  fill(blob.getMutableData());
  // Clashing names are resolved by counting up from 1, which is quadratic.
  std::string name = "ref_" + llvm::utohexstr(llvm::xxh3_64bits(
                                  StringRef(blob.getData().data(), size)));
  // Layers that share a weight each make the same of it. An earlier
  // compilation leaves its entries empty.
  auto *builtin = type.getContext()->getLoadedDialect<BuiltinDialect>();
  auto *entry =
      DenseResourceElementsHandle::getManagerInterface(type.getContext())
          .getBlobManager()
          .lookup(name);
  AsmResourceBlob *known = entry ? entry->getBlob() : nullptr;
  if (!known ||
      !(known->getData().empty() || known->getData() == blob.getData()))
    return DenseResourceElementsAttr::get(type, name, std::move(blob));
  if (known->getData().empty())
    entry->setBlob(std::move(blob));
  return DenseResourceElementsAttr::get(
      type, DenseResourceElementsHandle(entry, builtin));
}

static Value vectorOrScalarOf(OpsBuilder &b, ArrayRef<Attribute> values) {
  auto first = cast<TypedAttr>(values.front());
  if (llvm::all_equal(values))
    return arith::ConstantOp::create(b, first);
  auto type = RankedTensorType::get(static_cast<int64_t>(values.size()),
                                    first.getType());
  return arith::ConstantOp::create(b, DenseElementsAttr::get(type, values));
}

Value ref::vectorOrScalar(OpsBuilder &b, Type elementType,
                          ArrayRef<int64_t> values) {
  unsigned width = elementType.getIntOrFloatBitWidth();
  return vectorOrScalarOf(
      b, llvm::map_to_vector(values, [&](int64_t value) -> Attribute {
        return b.getIntegerAttr(elementType,
                                APInt(64, value, true).trunc(width));
      }));
}

Value ref::vectorOrScalar(OpsBuilder &b, Type elementType,
                          ArrayRef<double> values) {
  return vectorOrScalarOf(
      b, llvm::map_to_vector(values, [&](double value) -> Attribute {
        return b.getFloatAttr(elementType, value);
      }));
}

SmallVector<int64_t> ref::constantIntegers(Value vectorOrScalar) {
  APInt scalar;
  if (matchPattern(vectorOrScalar, m_ConstantInt(&scalar)))
    return {scalar.getSExtValue()};
  SmallVector<int64_t> values;
  if (std::optional<ConstantBytes> constant = ConstantBytes::of(vectorOrScalar))
    for (int64_t index :
         llvm::seq(static_cast<int64_t>(constant->bytes.size()) /
                   constant->elementBytes))
      values.push_back(constant->integer(index));
  return values;
}
