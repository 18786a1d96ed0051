#include "Reference/TensorOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <cstring>

using namespace mlir;
using namespace refops;
using namespace refops::reference;

static void copyElement(Tensor &to, int64_t toPosition, const Tensor &from,
                        int64_t fromPosition) {
  size_t width = byteWidth(to.type());
  std::memcpy(to.data<char>() + toPosition * width,
              from.data<char>() + fromPosition * width, width);
}

/// RefOps runs on little-endian hosts only.
static void storeBits(Tensor &tensor, size_t position, uint64_t bits) {
  size_t width = byteWidth(tensor.type());
  std::memcpy(tensor.data<char>() + position * width, &bits, width);
}

SharedTensor reference::createInteger(Value value, int64_t number) {
  SharedTensor scalar = create(value, {});
  if (scalar)
    storeBits(*scalar, 0, number);
  return scalar;
}

static uint64_t bitsOf(Attribute scalar) {
  if (auto real = dyn_cast<FloatAttr>(scalar))
    return real.getValue().bitcastToAPInt().getZExtValue();
  return cast<IntegerAttr>(scalar).getValue().getZExtValue();
}

static SharedTensor runConstant(arith::ConstantOp op) {
  auto type = dyn_cast<ShapedType>(op.getType());
  SharedTensor result = create(op, type ? type.getShape() : Index());
  if (!result || result->elementCount() == 0)
    return result;
  if (!type) {
    storeBits(*result, 0, bitsOf(op.getValue()));
    return result;
  }

  ArrayRef<char> bytes;
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(op.getValue());
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue())) {
    bytes = resource.getData();
  } else if (dense && !dense.isSplat() && !type.getElementType().isInteger(1)) {
    bytes = dense.getRawData();
  } else if (auto values =
                 cast<ElementsAttr>(op.getValue()).tryGetValues<Attribute>()) {
    for (auto [position, value] : llvm::enumerate(*values))
      storeBits(*result, position, bitsOf(value));
    return result;
  }
  if (bytes.size() != result->byteSize())
    return refuse(op, "has {0} bytes of data but needs {1}", bytes.size(),
                  result->byteSize());
  std::memcpy(result->data(), bytes.data(), bytes.size());
  return copyAs(op, *result, result->shape());
}

namespace {

/// Where the elements of a smaller tensor lie in a larger one.
struct Slice {
  Shape offsets, sizes, strides;

  Slice(Shape offsets, Shape sizes)
      : offsets(std::move(offsets)), sizes(std::move(sizes)),
        strides(this->sizes.size(), 1) {}

  LogicalResult checkWithin(Operation *op, Index shape) const {
    for (auto [offset, size, stride, whole] :
         llvm::zip(offsets, sizes, strides, shape)) {
      auto isInside = [whole = whole](int64_t i) {
        return i >= 0 && i < whole;
      };
      if (size == 0 ||
          (size > 0 && isInside(offset) &&
           isInside(
               llvm::checkedMulAdd(size - 1, stride, offset).value_or(-1))))
        continue;
      return op->emitOpError("cannot reach ")
             << size << " elements from " << offset << " in steps of " << stride
             << " on an axis of size " << whole;
    }
    return success();
  }

  /// Visits the position of each element in the part, and in the whole.
  void forEach(Index shape, function_ref<void(int64_t, int64_t)> visit) const {
    Shape outer(shape.size());
    forEachIndex(sizes, [&](Index index, int64_t position) {
      for (size_t axis : llvm::seq(outer.size()))
        outer[axis] = offsets[axis] + index[axis] * strides[axis];
      visit(position, positionOf(outer, shape));
    });
  }

  void insert(const Tensor &part, Tensor &whole) const {
    forEach(whole.shape(), [&](int64_t inPart, int64_t inWhole) {
      copyElement(whole, inWhole, part, inPart);
    });
  }
};

/// One op, with its operands' values.
class TensorOp {
public:
  TensorOp(Operation *op, const Tensors &operands, ElementAt elementAt)
      : op(op), operands(operands), elementAt(elementAt) {}

  std::optional<SharedTensor> dispatch() const {
    return TypeSwitch<Operation *, std::optional<SharedTensor>>(op)
        .Case(runConstant)
        .Case<tensor::CastOp, tensor::BitcastOp, quant::StorageCastOp>(
            [&](auto) { return reshaped(source().shape()); })
        .Case<tensor::CollapseShapeOp, tensor::ConcatOp, tensor::DimOp,
              tensor::EmptyOp, tensor::ExpandShapeOp, tensor::ExtractOp,
              tensor::ExtractSliceOp, tensor::FromElementsOp,
              tensor::GenerateOp, tensor::InsertOp, tensor::InsertSliceOp,
              tensor::PadOp, tensor::RankOp, tensor::ReshapeOp,
              tensor::SplatOp>([&](auto typed) { return run(typed); })
        .Default(std::nullopt);
  }

private:
  const Tensor &source() const { return *operands[0]; }
  Value result() const { return op->getResult(0); }

  SharedTensor reshaped(Index shape) const {
    return copyAs(result(), source(), shape);
  }

  Shape integers(OperandRange values) const {
    Shape numbers;
    for (size_t i : llvm::seq(values.size()))
      numbers.push_back(
          integerAt(*operands[values.getBeginOperandIndex() + i]));
    return numbers;
  }

  /// Fills in each `?` of `sizes` from `dynamic`.
  Shape resolve(Index sizes, OperandRange dynamic) const {
    Shape numbers = integers(dynamic), resolved = sizes;
    auto next = numbers.begin();
    for (int64_t &size : resolved)
      if (ShapedType::isDynamic(size))
        size = *next++;
    return resolved;
  }

  template <typename SliceOp>
  Slice sliceOf(SliceOp op) const {
    Slice slice(resolve(op.getStaticOffsets(), op.getOffsets()),
                resolve(op.getStaticSizes(), op.getSizes()));
    slice.strides = resolve(op.getStaticStrides(), op.getStrides());
    return slice;
  }

  /// The sizes of a slice, without the unit axes that `op` drops.
  template <typename SliceOp>
  static Shape partShape(SliceOp op, const Slice &slice) {
    Shape shape;
    llvm::SmallBitVector dropped = op.getDroppedDims();
    for (auto [axis, size] : llvm::enumerate(slice.sizes))
      if (!dropped[axis])
        shape.push_back(size);
    return shape;
  }

  SharedTensor extract(const Slice &slice, Index shape) const {
    if (failed(slice.checkWithin(op, source().shape())))
      return nullptr;
    SharedTensor part = create(result(), shape);
    if (part)
      slice.forEach(source().shape(), [&](int64_t inPart, int64_t inWhole) {
        copyElement(*part, inPart, source(), inWhole);
      });
    return part;
  }

  SharedTensor insert(const Slice &slice) const {
    const Tensor &destination = *operands[1];
    if (failed(slice.checkWithin(op, destination.shape())))
      return nullptr;
    SharedTensor whole = copyAs(result(), destination, destination.shape());
    if (whole)
      slice.insert(source(), *whole);
    return whole;
  }

  SharedTensor generate(Index shape, ElementAt element) const {
    SharedTensor tensor = create(result(), shape);
    if (!tensor)
      return nullptr;
    bool ok = true;
    forEachIndex(shape, [&](Index index, int64_t position) {
      SharedTensor scalar = ok ? element(index) : nullptr;
      ok = scalar != nullptr;
      if (ok)
        copyElement(*tensor, position, *scalar, 0);
    });
    return ok ? tensor : nullptr;
  }

  SharedTensor run(tensor::EmptyOp op) const {
    return create(op, resolve(op.getType().getShape(), op.getDynamicSizes()));
  }

  SharedTensor run(tensor::SplatOp op) const {
    return generate(resolve(op.getType().getShape(), op.getDynamicSizes()),
                    [&](Index) { return operands[0]; });
  }

  SharedTensor run(tensor::FromElementsOp op) const {
    Index shape = op.getType().getShape();
    return generate(
        shape, [&](Index index) { return operands[positionOf(index, shape)]; });
  }

  SharedTensor run(tensor::GenerateOp op) const {
    return generate(resolve(op.getType().getShape(), op.getDynamicExtents()),
                    elementAt);
  }

  SharedTensor run(tensor::RankOp op) const {
    return createInteger(op, static_cast<int64_t>(source().shape().size()));
  }

  SharedTensor run(tensor::DimOp op) const {
    auto axis = static_cast<uint64_t>(integerAt(*operands[1]));
    if (axis >= source().shape().size())
      return refuse(op, "asks for axis {0} of {1}", integerAt(*operands[1]),
                    toString(source().shape()));
    return createInteger(op, source().shape()[axis]);
  }

  SharedTensor run(tensor::ReshapeOp) const {
    Shape shape;
    for (size_t axis : llvm::seq(operands[1]->elementCount()))
      shape.push_back(integerAt(*operands[1], axis));
    return reshaped(shape);
  }

  SharedTensor run(tensor::ExpandShapeOp op) const {
    Shape shape = resolve(op.getStaticOutputShape(), op.getOutputShape());
    SharedTensor expanded = reshaped(shape);
    // The count of elements says nothing of an empty tensor's other axes.
    for (auto [size, group] :
         llvm::zip(source().shape(), op.getReassociationIndices()))
      if (Index parts = Index(shape).slice(group.front(), group.size());
          expanded && ShapedType::getNumElements(parts) != size)
        return refuse(op, "cannot split an axis of {0} into {1}", size,
                      toString(parts));
    return expanded;
  }

  SharedTensor run(tensor::CollapseShapeOp op) const {
    Shape shape;
    for (const ReassociationIndices &group : op.getReassociationIndices())
      shape.push_back(ShapedType::getNumElements(
          Index(source().shape()).slice(group.front(), group.size())));
    return reshaped(shape);
  }

  SharedTensor run(tensor::ExtractOp op) const {
    return extract(
        {integers(op.getIndices()), Shape(op.getIndices().size(), 1)}, {});
  }

  SharedTensor run(tensor::InsertOp op) const {
    return insert(
        {integers(op.getIndices()), Shape(op.getIndices().size(), 1)});
  }

  SharedTensor run(tensor::ExtractSliceOp op) const {
    Slice slice = sliceOf(op);
    return extract(slice, partShape(op, slice));
  }

  SharedTensor run(tensor::InsertSliceOp op) const {
    Slice slice = sliceOf(op);
    if (partShape(op, slice) != source().shape())
      return refuse(op, "cannot put {0} into a slice of {1}",
                    toString(source().shape()), toString(slice.sizes));
    return insert(slice);
  }

  SharedTensor run(tensor::PadOp op) const {
    Slice inner(resolve(op.getStaticLow(), op.getLow()), source().shape());
    Shape shape = resolve(op.getStaticHigh(), op.getHigh());
    for (auto [size, low, own] : llvm::zip(shape, inner.offsets, inner.sizes))
      if (llvm::AddOverflow(size, own, size) ||
          llvm::AddOverflow(size, low, size))
        return refuse(op, "pads past 2^63 elements");
    if (failed(inner.checkWithin(op, shape)))
      return nullptr;
    SharedTensor padded = generate(shape, elementAt);
    if (padded)
      inner.insert(source(), *padded);
    return padded;
  }

  SharedTensor run(tensor::ConcatOp op) const {
    uint64_t axis = op.getDim();
    Shape shape = source().shape();
    shape[axis] = 0;
    for (const SharedTensor &part : operands) {
      Shape others = part->shape();
      others[axis] = shape[axis];
      if (others != shape)
        return refuse(op, "cannot join {0} and {1} along axis {2}",
                      toString(source().shape()), toString(part->shape()),
                      axis);
      shape[axis] += part->shape()[axis];
    }
    SharedTensor whole = create(op, shape);
    if (!whole)
      return nullptr;
    Shape offsets(shape.size(), 0);
    for (const SharedTensor &part : operands) {
      Slice(offsets, part->shape()).insert(*part, *whole);
      offsets[axis] += part->shape()[axis];
    }
    return whole;
  }

  Operation *op;
  const Tensors &operands;
  ElementAt elementAt;
};

} // namespace

std::optional<SharedTensor> reference::runTensorOp(Operation *op,
                                                   const Tensors &operands,
                                                   ElementAt elementAt) {
  return TensorOp(op, operands, elementAt).dispatch();
}
