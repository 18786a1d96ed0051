#include "Codegen/Kernels/Buffer.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

#include <numeric>

namespace mlir::ref {

/// Wider strided accesses are loops, which are slower but far less code.
constexpr int64_t kMaxUnrolledLanes = 16;

Buffer::Buffer(OpsBuilder &b, Value memref, bool masksEdges)
    : b(b), elementType(getElementTypeOrSelf(memref)), masksEdges(masksEdges) {
  auto metadata = memref::ExtractStridedMetadataOp::create(b, memref);
  offset = Index(b, metadata.getConstifiedMixedOffset());
  for (OpFoldResult stride : metadata.getConstifiedMixedStrides())
    strides.emplace_back(b, stride);

  Value base = metadata.getBaseBuffer();
  Type bits =
      elementType.isInteger(1) ? b.getI8Type() : withoutHalves(elementType);
  // Both sides lower to the same descriptor, and the cast goes away.
  if (bits != elementType)
    base =
        UnrealizedConversionCastOp::create(b, MemRefType::get({}, bits), base)
            .getResult(0);
  // The length only has to cover every access.
  OpFoldResult length = Index(INT64_MAX).build(b), one = b.getIndexAttr(1);
  flat = memref::ReinterpretCastOp::create(
      b, MemRefType::get({ShapedType::kDynamic}, bits), base, b.getIndexAttr(0),
      ArrayRef(length), ArrayRef(one));
}

Value Buffer::load(const Index &at) const {
  return memref::LoadOp::create(b, flat, at.build(b));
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
    Value index = at.build(b);
    if (!extent.count)
      return {vector::LoadOp::create(b, type, flat, index)};
    Value mask = laneMask(b, extent);
    return {vector::MaskedLoadOp::create(b, type, flat, index, mask,
                                         zeros(b, bitsType(), extent.width))};
  };
  auto repeated = [&]() -> Values {
    return {splat(b, load(at), extent.width)};
  };
  auto strided = [&]() -> Values { return {loadEachLane(at, stride, extent)}; };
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
  Value start = Index(0).build(b), mask = laneMask(b, extent);
  return vector::GatherOp::create(b, VectorType::get(extent.width, bitsType()),
                                  flat, start, offsets, mask,
                                  zeros(b, bitsType(), extent.width));
}

void Buffer::store(Value bits, const Index &at, const Index &stride,
                   const Extent &extent) const {
  if (std::optional<Extent> whole = masked(stride, extent))
    return store(lanesOf(b, bits, 0, whole->width), at, stride, *whole);
  auto dense = [&] {
    Value index = at.build(b);
    if (extent.count)
      vector::MaskedStoreOp::create(b, flat, index, laneMask(b, extent), bits);
    else
      vector::StoreOp::create(b, bits, flat, index);
    return Values();
  };
  auto storeLane = [&](const Index &lane) {
    Value element =
        vector::ExtractOp::create(b, bits, getAsOpFoldResult(lane.build(b)));
    memref::StoreOp::create(b, element, flat, (at + stride * lane).build(b));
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
  auto store = vector::StoreOp::create(b, bits, flat, at.build(b));
  store.setNontemporal(true);
  store.setAlignment(std::gcd(widthOf(bits), lineElements()) * kCacheLineBytes /
                     lineElements());
}

Index Buffer::elementsToLine(const Index &at) const {
  Index address(b, memref::ExtractAlignedPointerAsIndexOp::create(b, flat)
                       .getAlignedPointer());
  Index inLine =
      (address / (kCacheLineBytes / lineElements()) + at) % lineElements();
  return (lineElements() - inLine) % lineElements();
}

void Buffer::prefetch(const Index &at) const {
  memref::PrefetchOp::create(b, flat, at.build(b), /*isWrite=*/false,
                             /*localityHint=*/3, /*isDataCache=*/true);
}

Value Buffer::decode(Value bits) const {
  if (elementType.isInteger(1))
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, bits,
                                 integerConstant(b, bits.getType(), 0));
  return b.createOrFold<arith::BitcastOp>(
      withElements(bits.getType(), elementType), bits);
}

Value Buffer::encode(Value value) const {
  if (elementType.isInteger(1))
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
