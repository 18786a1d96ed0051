#include "Codegen/Kernels/Buffer.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

#include <numeric>

namespace mlir::ref {

/// Wider strided accesses are loops, which are slower but far less code.
constexpr int64_t kMaxUnrolledLanes = 16;

Value basePointer(OpsBuilder &b, Value memref) {
  return LLVM::IntToPtrOp::create(
      b, b.getType<LLVM::LLVMPointerType>(),
      convertElements(b,
                      memref::ExtractAlignedPointerAsIndexOp::create(b, memref),
                      b.getI64Type()));
}

Value advance(OpsBuilder &b, Value pointer, Type element, const Index &count) {
  auto add = [&](LLVM::GEPArg some) {
    pointer = LLVM::GEPOp::create(b, pointer.getType(), element, pointer,
                                  ArrayRef(some));
  };
  // The op itself holds a short constant.
  int64_t near = llvm::isInt<LLVM::kGEPConstantBitWidth>(count.constantPart())
                     ? count.constantPart()
                     : 0;
  if (Index rest = count - near; !rest.is(0))
    add(convertElements(b, rest.build(b), b.getI64Type()));
  if (near != 0)
    add(static_cast<int32_t>(near));
  return pointer;
}

Buffer::Buffer(OpsBuilder &b, Value memref, bool masksEdges)
    : b(b), elementType(getElementTypeOrSelf(memref)), masksEdges(masksEdges) {
  auto metadata = memref::ExtractStridedMetadataOp::create(b, memref);
  offset = Index(b, metadata.getConstifiedMixedOffset());
  for (OpFoldResult stride : metadata.getConstifiedMixedStrides())
    strides.emplace_back(b, stride);
  base = basePointer(b, memref);
}

Type Buffer::bitsType() const {
  return elementType.isInteger(1) ? b.getI8Type()
         : elementType.isIndex()  ? b.getI64Type()
                                  : withoutHalves(elementType);
}

Value Buffer::pointerTo(const Index &at) const {
  return advance(b, base, bitsType(), at);
}

Value Buffer::load(const Index &at) const {
  return LLVM::LoadOp::create(b, bitsType(), pointerTo(at));
}

std::optional<Extent> Buffer::masked(const Index &stride,
                                     const Extent &extent) const {
  auto whole = static_cast<int64_t>(llvm::PowerOf2Ceil(extent.width));
  if (!masksEdges || !stride.is(1) || extent.count || whole == extent.width)
    return std::nullopt;
  return Extent{whole, Index(extent.width)};
}

Value Buffer::loadEachLane(const Index &at, const Index &stride,
                           const Extent &extent) const {
  if (!extent.count && extent.width <= kMaxUnrolledLanes) {
    Values lanes =
        llvm::map_to_vector(llvm::seq(extent.width), [&](int64_t lane) {
          return load(at + stride * lane);
        });
    return vector::FromElementsOp::create(
        b, VectorType::get(extent.width, bitsType()), lanes);
  }
  return forEach(b, {0, extent.count.value_or(extent.width)}, 1,
                 {zeros(b, bitsType(), extent.width)},
                 [&](const Index &lane, Values vector) -> Values {
                   Value element = load(at + stride * lane);
                   return {vector::InsertOp::create(
                       b, element, vector[0], OpFoldResult(lane.build(b)))};
                 })[0];
}

Value Buffer::load(const Index &at, const Index &stride,
                   const Extent &extent) const {
  if (std::optional<Extent> whole = masked(stride, extent))
    return lanesOf(b, load(at, stride, *whole), 0, extent.width);
  auto type = VectorType::get(extent.width, bitsType());
  auto dense = [&]() -> Values {
    Value pointer = pointerTo(at);
    if (!extent.count)
      return {LLVM::LoadOp::create(b, type, pointer, alignment())};
    Value mask = laneMask(b, extent);
    return {LLVM::MaskedLoadOp::create(b, type, pointer, mask,
                                       zeros(b, bitsType(), extent.width),
                                       alignment())};
  };
  auto repeated = [&]() -> Values {
    return {splat(b, load(at), extent.width)};
  };
  auto strided = [&]() -> Values { return {loadEachLane(at, stride, extent)}; };
  if (int64_t width = extent.width;
      stride.is(2) && !extent.count && width > 1) {
    // The two overlap by one, so that neither reaches past the last lane.
    Value first = load(at, 1, extent);
    return vector::ShuffleOp::create(
        b, first, load(at + (width - 1), 1, extent),
        llvm::map_to_vector(llvm::seq(width), [&](int64_t lane) {
          return 2 * lane < width ? 2 * lane : 2 * lane + 1;
        }));
  }
  return ifEqual(b, extent.width == 1 ? 1 : stride, 1, dense, [&] {
    return extent.count ? strided() : ifEqual(b, stride, 0, repeated, strided);
  })[0];
}

Value Buffer::loadPadded(const Index &at, const Index &stride,
                         const Extent &extent, int64_t width) const {
  return lanesOf(b, load(at, stride, masked(stride, extent).value_or(extent)),
                 0, width);
}

Value Buffer::gather(Value offsets, const Extent &extent) const {
  Value pointers = LLVM::GEPOp::create(
      b, VectorType::get(extent.width, base.getType()), bitsType(), base,
      convertElements(b, offsets, b.getI64Type()));
  Value mask = laneMask(b, extent), none = zeros(b, bitsType(), extent.width);
  return LLVM::masked_gather::create(b, none.getType(), pointers, mask, none,
                                     alignment());
}

void Buffer::store(Value bits, const Index &at, const Index &stride,
                   const Extent &extent) const {
  if (std::optional<Extent> whole = masked(stride, extent))
    return store(lanesOf(b, bits, 0, whole->width), at, stride, *whole);
  auto dense = [&] {
    Value pointer = pointerTo(at);
    if (extent.count)
      LLVM::MaskedStoreOp::create(b, bits, pointer, laneMask(b, extent),
                                  alignment());
    else
      LLVM::StoreOp::create(b, bits, pointer, alignment());
    return Values();
  };
  auto storeLane = [&](const Index &lane) {
    Value element =
        vector::ExtractOp::create(b, bits, getAsOpFoldResult(lane.build(b)));
    LLVM::StoreOp::create(b, element, pointerTo(at + stride * lane));
  };
  ifEqual(b, extent.width == 1 ? 1 : stride, 1, dense, [&] {
    if (!extent.count && extent.width <= kMaxUnrolledLanes)
      llvm::for_each(llvm::seq(extent.width), storeLane);
    else
      forEach(b, {0, extent.count.value_or(extent.width)}, 1, storeLane);
    return Values();
  });
}

void Buffer::storeTransposed(Values rows, const Index &at, const Index &stride,
                             const Extent &extent) const {
  auto count = static_cast<int64_t>(rows.size());
  if (extent.count || count == 1) {
    for (int64_t row : llvm::seq(count))
      store(rows[row], at + row, stride, extent);
    return;
  }
  if (stride.is(count)) {
    Value all = concatenate(b, rows);
    Value zipped = vector::ShuffleOp::create(
        b, all, all,
        llvm::map_to_vector(llvm::seq(count * extent.width), [&](int64_t lane) {
          return lane % count * extent.width + lane / count;
        }));
    return store(zipped, at, 1, {count * extent.width});
  }
  constexpr int64_t kRun = kTransposedRows;
  for (Value &row : rows)
    row = lanesOf(b, row, 0, llvm::divideCeilSigned(extent.width, kRun) * kRun);
  rows.resize(kRun, rows[0]);
  rows = zipRows(b, std::move(rows), kRun);
  for (int64_t lane : llvm::seq(extent.width))
    store(lanesOf(b, rows[lane % kRun], lane / kRun * kRun, count),
          at + stride * lane, 1, {count});
}

void Buffer::storePastCache(Value bits, const Index &at) const {
  LLVM::StoreOp::create(b, bits, pointerTo(at),
                        std::gcd(widthOf(bits), lineElements()) * alignment())
      .setNontemporal(true);
}

Index Buffer::elementsToLine(const Index &at) const {
  Value bits = LLVM::PtrToIntOp::create(b, b.getI64Type(), base);
  Index address(b, convertElements(b, bits, b.getIndexType()));
  Index inLine =
      (address / (kCacheLineBytes / lineElements()) + at) % lineElements();
  return (lineElements() - inLine) % lineElements();
}

void Buffer::prefetch(const Index &at) const {
  LLVM::Prefetch::create(b, pointerTo(at), /*rw=*/0, /*hint=*/3, /*cache=*/1);
}

Value Buffer::decode(Value bits) const {
  if (elementType.isInteger(1))
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, bits,
                                 integerConstant(b, bits.getType(), 0));
  if (elementType.isIndex())
    return convertElements(b, bits, elementType);
  return b.createOrFold<arith::BitcastOp>(
      withElements(bits.getType(), elementType), bits);
}

Value Buffer::encode(Value value) const {
  if (elementType.isInteger(1) || elementType.isIndex())
    return convertElements(b, value, bitsType(), /*isSigned=*/false);
  return b.createOrFold<arith::BitcastOp>(
      withElements(value.getType(), bitsType()), value);
}

Type withoutHalves(Type type) {
  return type.isF16() || type.isBF16() ? IntegerType::get(type.getContext(), 16)
                                       : type;
}

int64_t widthOf(Value vector) {
  return cast<VectorType>(vector.getType()).getNumElements();
}

Value zeros(OpsBuilder &b, Type elementType, int64_t width) {
  return arith::ConstantOp::create(
      b, b.getZeroAttr(VectorType::get(width, elementType)));
}

Value splat(OpsBuilder &b, Value scalarOrVector, int64_t width) {
  if (isa<VectorType>(scalarOrVector.getType()))
    return scalarOrVector;
  return b.createOrFold<vector::BroadcastOp>(
      VectorType::get(width, scalarOrVector.getType()), scalarOrVector);
}

Value laneNumbers(OpsBuilder &b, Type elementType, int64_t width) {
  SmallVector<Attribute> numbers =
      llvm::map_to_vector(llvm::seq(width), [&](int64_t lane) -> Attribute {
        return b.getIntegerAttr(elementType, lane);
      });
  return arith::ConstantOp::create(
      b, DenseElementsAttr::get(VectorType::get(width, elementType), numbers));
}

Value laneMask(OpsBuilder &b, const Extent &extent) {
  Type i32 = b.getI32Type();
  Value count = b.createOrFold<arith::IndexCastOp>(
      i32, extent.count.value_or(extent.width).build(b));
  Value lanes = laneNumbers(b, i32, extent.width);
  return b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::sgt,
                                       splat(b, count, extent.width), lanes);
}

Value lanesOf(OpsBuilder &b, Value vector, int64_t first, int64_t width,
              Value padding) {
  int64_t available = widthOf(vector);
  if (first == 0 && width == available)
    return vector;
  Value other = vector;
  if (first + width > available)
    other = padding ? splat(b, padding, available)
                    : zeros(b, getElementTypeOrSelf(vector), available);
  return vector::ShuffleOp::create(
      b, vector, other,
      llvm::map_to_vector(llvm::seq(first, first + width), [&](int64_t lane) {
        return std::min(lane, available);
      }));
}

Value concatenate(OpsBuilder &b, ArrayRef<Value> vectors) {
  if (vectors.size() == 1)
    return vectors.front();
  size_t half = llvm::PowerOf2Ceil(vectors.size()) / 2;
  Value low = concatenate(b, vectors.take_front(half));
  Value high = concatenate(b, vectors.drop_front(half));
  // Equal widths lower to one shuffle, unequal ones to a move for each lane.
  return vector::ShuffleOp::create(
      b, low, lanesOf(b, high, 0, widthOf(low)),
      llvm::to_vector(llvm::seq(widthOf(low) + widthOf(high))));
}

Values zipRows(OpsBuilder &b, Values rows, int64_t run) {
  auto count = static_cast<int64_t>(rows.size());
  int64_t width = widthOf(rows[0]);
  for (int64_t done = 1; done < count; done *= 2)
    rows = llvm::map_to_vector(llvm::seq(count), [&](int64_t i) -> Value {
      return vector::ShuffleOp::create(
          b, rows[i / 2], rows[(count + i) / 2],
          llvm::map_to_vector(llvm::seq(width), [&](int64_t lane) {
            return lane / run * run + lane % run / 2 + i % 2 * run / 2 +
                   lane % 2 * width;
          }));
    });
  return rows;
}

Value reinterpret(OpsBuilder &b, Value vector, Type elementType) {
  auto type = cast<VectorType>(vector.getType());
  if (type.getElementType() == elementType)
    return vector;
  int64_t bits = type.getNumElements() * type.getElementTypeBitWidth();
  return b.createOrFold<vector::BitCastOp>(
      VectorType::get(bits / elementType.getIntOrFloatBitWidth(), elementType),
      vector);
}

} // namespace mlir::ref
