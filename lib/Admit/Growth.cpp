// Such a tensor becomes a read-only view of bytes that kKeepFunction gives. No
// write touches what an earlier view of the same trip shows, so the later
// stages may move its readers as they like.

#include "Admit/Growth.h"

#include "IR/Entry.h"
#include "IR/Markers.h"
#include "Support/Index.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::ref;

using Shape = SmallVector<OpFoldResult>;

/// The tensor that `value` was made from by appending along one axis, as far
/// back as the start of `scope`. The first concatenation sets the axis.
static Value appendedTo(Value value, Operation *scope,
                        std::optional<uint64_t> &axis) {
  for (Operation *op;
       (op = value.getDefiningOp()) && scope->isProperAncestor(op);) {
    auto result = cast<OpResult>(value);
    auto origin = [&](Block *block) {
      return appendedTo(
          block->getTerminator()->getOperand(result.getResultNumber()), op,
          axis);
    };
    Value earlier;
    if (isa<tensor::CastOp>(op)) {
      earlier = op->getOperand(0);
    } else if (auto concat = dyn_cast<tensor::ConcatOp>(op)) {
      axis = axis.value_or(concat.getDim());
      if (axis == concat.getDim())
        earlier = op->getOperand(0);
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      if (Value then = origin(branch.thenBlock());
          then == origin(branch.elseBlock()))
        earlier = then;
    } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
      if (origin(loop.getBody()) ==
          loop.getTiedLoopRegionIterArg(loop.getTiedLoopInit(result)))
        earlier = loop.getTiedLoopInit(result)->get();
    }
    if (!earlier)
      break;
    value = earlier;
  }
  return value;
}

namespace {

/// A tensor's place is a vector of indices, which takes its position among what
/// loops and branches yield: the offset, and then numbers for `viewAt`.
class Kept {
public:
  Kept(scf::ForOp loop, RankedTensorType type)
      : b(loop.getLoc(), loop), type(type),
        module(loop->getParentOfType<ModuleOp>()),
        workspace(
            callOutside(b, module, kWorkspaceFunction, {},
                        MemRefType::get(ShapedType::kDynamic, b.getI8Type()))
                .getResult(0)) {}
  virtual ~Kept() = default;

protected:
  virtual Value viewAt(Value place) = 0;

  Value valueOf(OpFoldResult size) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), size);
  }

  Value placeOf(ArrayRef<Value> numbers) {
    return vector::FromElementsOp::create(
        b,
        VectorType::get(static_cast<int64_t>(numbers.size()), b.getIndexType()),
        numbers);
  }

  Value numberAt(Value place, int64_t position) {
    return vector::ExtractOp::create(b, place, position);
  }

  /// No buffer can be of a quantized type.
  Type storage() {
    auto quantized = dyn_cast<quant::QuantizedType>(type.getElementType());
    return quantized ? b.getIntegerType(quantized.getStorageTypeIntegralWidth())
                     : type.getElementType();
  }

  Value withElements(Value tensor, Type element) {
    if (getElementTypeOrSelf(tensor) == element)
      return tensor;
    return quant::StorageCastOp::create(
        b, ref::withElements(tensor.getType(), element), tensor);
  }

  Index bytesFor(ArrayRef<OpFoldResult> shape) {
    Index bytes = bytesOf(storage());
    for (OpFoldResult size : shape)
      bytes = bytes * Index(b, size);
    return bytes;
  }

  /// The offset and the length of at least that many bytes.
  ValueRange keep(const Index &bytes) {
    return callOutside(b, module, kKeepFunction, bytes.build(b),
                       {b.getIndexType(), b.getIndexType()})
        .getResults();
  }

  Value bufferAt(Value offset, ArrayRef<OpFoldResult> shape) {
    auto [sizes, dynamic] = decomposeMixedValues(shape);
    return memref::ViewOp::create(b, MemRefType::get(sizes, storage()),
                                  workspace, offset, dynamic);
  }

  Value read(Value buffer) {
    return withElements(
        bufferization::ToTensorOp::create(
            b, memref::getTensorTypeFromMemRefType(buffer.getType()), buffer,
            /*restrict=*/true),
        type.getElementType());
  }

  void write(Value tensor, Value buffer) {
    tensor = b.createOrFold<tensor::CastOp>(
        memref::getTensorTypeFromMemRefType(buffer.getType()),
        withElements(tensor, storage()));
    bufferization::MaterializeInDestinationOp::create(
        b, TypeRange(), tensor, buffer, /*restrict=*/false, /*writable=*/true);
  }

  /// Gives the readers of `tensor` a view, built at the insertion point.
  void replace(Value tensor, Value place) {
    auto uses = llvm::to_vector(llvm::make_pointer_range(tensor.getUses()));
    Type wanted = tensor.getType();
    // It may be about to stand for its own place.
    if (tensor == place)
      tensor.setType(placeType);
    Value view = b.createOrFold<tensor::CastOp>(wanted, viewAt(place));
    for (OpOperand *use : uses)
      use->set(view);
  }

  /// Has the loop carry a place in that position. `next` gives the place of
  /// what a trip yields.
  void carry(scf::ForOp loop, unsigned position, Value first,
             function_ref<Value(Value yielded, Value place)> next) {
    placeType = first.getType();
    loop.getInitArgsMutable()[position].set(first);
    Operation *yield = loop.getBody()->getTerminator();
    Value carried = loop.getRegionIterArg(position);
    b.setInsertionPointToStart(loop.getBody());
    replace(carried, carried);
    b.setInsertionPoint(yield);
    yield->setOperand(position, next(yield->getOperand(position), carried));
    b.setInsertionPointAfter(loop);
    replace(loop.getResult(position), loop.getResult(position));
  }

  OpsBuilder b;
  RankedTensorType type;

private:
  ModuleOp module;
  Value workspace;
  Type placeType;
};

/// Each trip writes the half of its bytes that it does not read. The numbers
/// are the `?` sizes.
class Rewritten final : Kept {
public:
  using Kept::Kept;

  void run(scf::ForOp loop, unsigned position) {
    carry(loop, position,
          store(loop.getInitArgs()[position], Index(-1).build(b)),
          [&](Value yielded, Value place) {
            return store(yielded, numberAt(place, 0));
          });
  }

private:
  Value store(Value tensor, Value inUse) {
    Shape shape = tensor::getMixedSizes(b, b.getLoc(), tensor);
    ValueRange kept = keep(ceilDiv(bytesFor(shape), kBufferAlignment) *
                           (2 * kBufferAlignment));
    Value offset = arith::SelectOp::create(
        b, arith::CmpIOp::create(b, arith::CmpIPredicate::eq, kept[0], inUse),
        (Index(b, kept[0]) + Index(b, kept[1]) / 2).build(b), kept[0]);
    write(tensor, bufferAt(offset, shape));
    Values numbers{offset};
    llvm::append_range(numbers, decomposeMixedValues(shape).second);
    return placeOf(numbers);
  }

  Value viewAt(Value place) override {
    Values sizes;
    for (int64_t number : llvm::seq(type.getNumDynamicDims()))
      sizes.push_back(numberAt(place, 1 + number));
    return read(bufferAt(numberAt(place, 0),
                         getMixedValues(type.getShape(), sizes, b)));
  }
};

/// Has room along one axis, and moves only when that runs out. The numbers are
/// the room and the length.
class Appended final : Kept {
public:
  Appended(scf::ForOp loop, RankedTensorType type, uint64_t axis)
      : Kept(loop, type), axis(axis) {}

  void run(scf::ForOp loop, unsigned position) {
    Value start = loop.getInitArgs()[position];
    shape = tensor::getMixedSizes(b, b.getLoc(), start);
    Value length = valueOf(shape[axis]);
    Value place = withLength(makeRoom(length), length);
    write(start, part(place, b.getIndexAttr(0), length));
    follow(loop, position, place);
  }

private:
  Shape along(OpFoldResult length) const {
    Shape sizes = shape;
    sizes[axis] = length;
    return sizes;
  }

  Value part(Value place, OpFoldResult start, OpFoldResult length) {
    // Upstream allows no slice of nothing, which a fold may find a `?` to be.
    Shape room = along(numberAt(place, 1));
    for (OpFoldResult &size : room)
      size = max(Index(b, size), 1).fold(b);
    Shape offsets(shape.size(), b.getIndexAttr(0));
    offsets[axis] = start;
    return memref::SubViewOp::create(b, bufferAt(numberAt(place, 0), room),
                                     offsets, along(length),
                                     Shape(shape.size(), b.getIndexAttr(1)));
  }

  Value viewAt(Value place) override {
    return read(part(place, b.getIndexAttr(0), numberAt(place, 2)));
  }

  Value withLength(Value place, Value length) {
    return vector::InsertOp::create(b, length, place, 2);
  }

  /// A place with nothing in it.
  Value makeRoom(Value length) {
    Index step = bytesFor(along(b.getIndexAttr(1)));
    ValueRange kept = keep(step * Index(b, length));
    Index room = max(Index(b, kept[1]) / max(step, 1), Index(b, length));
    return placeOf({kept[0], room.build(b), Index(0).build(b)});
  }

  Value append(Value place, Value tensor) {
    Shape added = tensor::getMixedSizes(b, b.getLoc(), tensor);
    for (auto [size, wanted] : llvm::zip(added, along(added[axis]))) {
      Value x = valueOf(wanted), y = valueOf(size);
      cf::AssertOp::create(
          b, arith::CmpIOp::create(b, arith::CmpIPredicate::eq, x, y),
          "tensor.concat: sizes {0} and {1} differ");
    }
    Value start = numberAt(place, 2);
    Value length = arith::AddIOp::create(b, start, valueOf(added[axis]));
    Index room(b, numberAt(place, 1));
    place = ifEqual(
        b, max(room, Index(b, length)), room, [&] { return Values{place}; },
        [&] {
          Value larger = makeRoom(length);
          write(viewAt(place), part(larger, b.getIndexAttr(0), start));
          return Values{larger};
        })[0];
    if (!isZeroInteger(added[axis]))
      write(tensor, part(place, start, added[axis]));
    return withLength(place, length);
  }

  void follow(scf::ForOp loop, unsigned position, Value first) {
    carry(loop, position, first, [&](Value yielded, Value place) {
      return follow(yielded, loop, place);
    });
  }

  /// The place of `value`, for which appendedTo gives the tensor at `start`.
  Value follow(Value value, Operation *scope, Value start) {
    Operation *op = value.getDefiningOp();
    if (!op || !scope->isProperAncestor(op) ||
        isa<bufferization::ToTensorOp, quant::StorageCastOp>(op))
      return start;
    if (isa<tensor::CastOp>(op))
      return follow(op->getOperand(0), scope, start);
    unsigned position = cast<OpResult>(value).getResultNumber();
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      follow(loop, position,
             follow(loop.getInitArgs()[position], scope, start));
      return value;
    }
    Value place;
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      std::optional<uint64_t> known = axis;
      Value before =
          follow(appendedTo(branch.thenYield().getOperand(position), op, known),
                 scope, start);
      for (scf::YieldOp yield : {branch.thenYield(), branch.elseYield()})
        yield.setOperand(position,
                         follow(yield.getOperand(position), op, before));
      place = value;
    } else {
      place = follow(op->getOperand(0), scope, start);
      b.setInsertionPoint(op);
      for (Value tensor : op->getOperands().drop_front())
        place = append(place, tensor);
    }
    b.setInsertionPointAfter(op);
    replace(value, place);
    if (value != place)
      op->erase();
    return place;
  }

  uint64_t axis;
  Shape shape;
};

} // namespace

void ref::keepWhatGrows(scf::ForOp loop) {
  auto resized = loop->getAttrOfType<DenseI64ArrayAttr>(kResizesAttr);
  for (auto [position, carried] : llvm::enumerate(loop.getRegionIterArgs())) {
    auto type = dyn_cast<RankedTensorType>(carried.getType());
    if (!type || type.hasStaticShape())
      continue;
    std::optional<uint64_t> axis;
    bool appends =
        appendedTo(loop.getYieldedValues()[position], loop, axis) == carried;
    if (appends && axis && type.isDynamicDim(*axis))
      Appended(loop, type, *axis).run(loop, position);
    else if (!appends && resized &&
             llvm::is_contained(resized.asArrayRef(),
                                static_cast<int64_t>(position)))
      Rewritten(loop, type).run(loop, position);
  }
}
