#include "Memory/SeenKeys.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::ref;

/// Tiles are then whole, as a rule.
constexpr int64_t kKeysTogether = 16;

SeenKeys::SeenKeys(OpsBuilder &b, const Mask &mask, unsigned keyLoop) : b(b) {
  linalg::LinalgOp op = mask.op;
  for (unsigned loop : mask.loops.set_bits())
    if (loop != keyLoop)
      loops.push_back(loop);
  loops.push_back(keyLoop);
  // The op's first loop picks the side.
  SmallVector<AffineExpr> renamed(op.getNumLoops(), b.getAffineConstantExpr(0));
  SmallVector<Range> ranges = op.createLoopRanges(b, b.getLoc());
  SmallVector<OpFoldResult> shape{b.getIndexAttr(2)};
  for (unsigned loop : loops) {
    renamed[loop] = b.getAffineDimExpr(shape.size());
    shape.push_back(ranges[loop].size);
    sizes.emplace_back(b, ranges[loop].size);
  }
  AffineMap all = b.getMultiDimIdentityMap(shape.size());
  Type i32 = b.getI32Type();
  Value length = count().build(b), zero = integerConstant(b, i32, 0);
  Value shortLength = convertElements(b, length, i32);

  Values inputs;
  SmallVector<AffineMap> maps;
  auto toMask = AffineMap::get(shape.size(), 0, renamed, b.getContext());
  for (const Indexed &input : mask.inputsOn(toMask)) {
    inputs.push_back(input.value);
    maps.push_back(input.map);
  }
  // A mask of indices alone has nothing else to give the loop its size.
  if (llvm::none_of(maps, [&](AffineMap map) {
        return map.isFunctionOfDim(loops.size());
      })) {
    inputs.push_back(
        memref::AllocOp::create(b, ArrayRef(shape.back()), b.getI8Type()));
    maps.push_back(all.getMinorSubMap(1));
  }
  maps.push_back(all.getMajorSubMap(loops.size()));
  reaches = memref::AllocOp::create(b, ArrayRef(shape).drop_back(), i32);
  linalg::FillOp::create(b, zero, reaches);
  SmallVector<utils::IteratorType> iterators(loops.size(),
                                             utils::IteratorType::parallel);
  iterators.push_back(utils::IteratorType::reduction);
  linalg::GenericOp::create(
      b, inputs, reaches, maps, iterators,
      [&](OpBuilder &, Location, ValueRange in) {
        Value keeps = mask.keeps(b, toMask, in);
        Value key =
            convertElements(b, linalg::IndexOp::create(b, loops.size()), i32);
        Value side = convertElements(b, linalg::IndexOp::create(b, 0), i32);
        // key + 1 on side 0, and length - key on side 1.
        Value flip = arith::SubIOp::create(b, zero, side);
        Value start = arith::AddIOp::create(
            b, arith::AndIOp::create(b, flip, shortLength),
            integerConstant(b, i32, 1));
        Value reach = arith::AddIOp::create(
            b, arith::XOrIOp::create(b, key, flip), start);
        reach = arith::SelectOp::create(b, keeps, reach, zero);
        linalg::YieldOp::create(
            b, arith::MaxUIOp::create(b, reach, in.back()).getResult());
      });
}

Values SeenKeys::widen(ArrayRef<Interval> ranges, Values position,
                       Values reach) const {
  if (!ranges.empty())
    return forEach(
        b, ranges[0], 1, std::move(reach), [&](const Index &row, Values sofar) {
          Values longer = position;
          longer.push_back(row.build(b));
          return widen(ranges.drop_front(), longer, std::move(sofar));
        });
  Value zero = Index(0).build(b), all = count().build(b);
  for (auto [side, sofar] : llvm::enumerate(reach)) {
    position[0] = Index(static_cast<int64_t>(side)).build(b);
    Value own = convertElements(b, memref::LoadOp::create(b, reaches, position),
                                b.getIndexType(), /*isSigned=*/false);
    Value seesNone =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, own, zero);
    sofar = arith::MaxSIOp::create(
        b, sofar, arith::SelectOp::create(b, seesNone, all, own));
  }
  return reach;
}

Interval
SeenKeys::of(function_ref<std::optional<Interval>(unsigned loop)> rows) const {
  SmallVector<Interval> ranges;
  for (auto [loop, size] : llvm::drop_end(llvm::zip(loops, sizes)))
    ranges.push_back(rows(loop).value_or(Interval{0, size}));
  // With more keys than 32 bits count, none is left out.
  Value least = (min(count() / INT32_MAX, 1) * count()).build(b);
  Values reach = widen(ranges, Values(1), {least, least});
  Index first = count() - Index(b, reach[1]);
  return {
      first - first % kKeysTogether,
      min(ceilDiv(Index(b, reach[0]), kKeysTogether) * kKeysTogether, count())};
}
